package regression

import (
	"cmp"
	"context"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/framework"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

// kubernetes#118823: the controller surged onto every node with an old pod. A pod that could never start then held its share of the surge.
var _ = framework.Spec("regression/surge-skips-tainted-node", "a surging DaemonSet makes no pod for a node whose taint it has stopped tolerating").
	Needs(clusters.ThirdNode).
	Label("chaos").
	Run(func(ctx context.Context, f *framework.Fixture) {
		agent := f.Deploy(ctx, "agent", workload.As(workload.DaemonSet), workload.Replicas(3), f.TolerateC(ctx))
		agent.Running(ctx)
		// All nodes at once: with a smaller surge, chance would decide when C's turn comes.
		surge(ctx, f, agent, 3)

		f.Control("a revision that tolerates C's taint gets a pod there", func() {
			agent.RollOut(ctx)
			Eventually(ctx, agent.Placement).Should(SatisfyAll(RunOnePerNode(f.A, f.B, f.C), RunAll()))
			// A node that still has two pods would be passed over for that reason.
			Eventually(ctx, func() int { return countPods(ctx, f, agent) }).Should(Equal(3), "want the old pods gone")
		})

		f.By("roll out a revision that does not")
		agent.RollOut(ctx, workload.Replicas(2), workload.Pod(func(pod *corev1.PodSpec) { pod.Tolerations = nil }))
		Eventually(ctx, agent.Placement).Should(RunOnePerNode(f.A, f.B))
		// The controller retires old pods in a later pass than the one that makes all the new ones.
		Eventually(ctx, func() []string { return nodesOf(agent.Placement(ctx).Old) }).
			ShouldNot(ContainElement(BeElementOf(f.A, f.B)), "want the old pods on A and B retired")
		Expect(nodesOf(agent.Placement(ctx).Pods)).To(ConsistOf(f.A, f.B), "want no new pod for the tainted node")
	})

// surge has a DaemonSet start the new pod before it stops the old one, on that many nodes at a time.
func surge(ctx context.Context, f *framework.Fixture, w *framework.Workload, nodes int32) {
	var set appsv1.DaemonSet
	f.Get(ctx, w.Name(), &set)
	patch := ctrlclient.MergeFrom(set.DeepCopy())
	set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{
		MaxSurge: new(intstr.FromInt32(nodes)), MaxUnavailable: new(intstr.FromInt32(0)),
	}
	f.Must(f.Client.Resources().GetControllerRuntimeClient().Patch(ctx, &set, patch), "let "+w.Name()+" surge")
}

// countPods includes the terminating pods that a Placement leaves out.
func countPods(ctx context.Context, f *framework.Fixture, w *framework.Workload) int {
	var pods corev1.PodList
	f.Must(f.Client.Resources().GetControllerRuntimeClient().List(ctx, &pods,
		ctrlclient.InNamespace(f.Namespace), ctrlclient.MatchingLabels(w.Labels())), "list pods")
	return len(pods.Items)
}

func nodesOf(pods []corev1.Pod) []string {
	nodes := make([]string, len(pods))
	for i, pod := range pods {
		nodes[i] = cmp.Or(pod.Spec.NodeName, "Pending")
	}
	return nodes
}
