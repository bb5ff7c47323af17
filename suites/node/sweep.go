// Package node checks each node in turn.
package node

import (
	"context"
	"fmt"
	"slices"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/framework"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
	"github.com/shakedown/shakedown/internal/objects"
)

var _ = framework.Spec("node/sweep", "every Ready node starts a pod that resolves names and reaches the others").
	Needs(clusters.Kubelet).
	Run(func(ctx context.Context, f *framework.Fixture) {
		nodes := readyNodes(ctx, f)
		var probes []*framework.Workload
		var services []*corev1.Service
		for i, node := range nodes {
			probe := f.Deploy(ctx, fmt.Sprint("sweep-", i+1), workload.As(workload.BarePods), workload.OnNode(node.Name), workload.TolerateEverything())
			probes, services = append(probes, probe), append(services, probe.Expose(ctx))
		}

		var pods []corev1.Pod
		for i, node := range nodes {
			f.By("start a pod on " + node.Name)
			Eventually(ctx, probes[i].Placement).Should(RunAll(), "want a pod to start on %s", describe(node))
			pods = append(pods, probes[i].Placement(ctx).Pods[0])
		}

		for i, node := range nodes {
			f.By("reach out from " + node.Name)
			next := (i + 1) % len(nodes)
			from, peer, service := pods[i], pods[next], services[next]
			Eventually(ctx, f.Request).WithArguments(from, peer.Status.PodIP, workload.Port).
				Should(Equal(peer.Name), "want a pod on %s to reach a pod on %s", describe(node), describe(nodes[next]))
			Eventually(ctx, f.Request).WithArguments(from, service.Spec.ClusterIP, workload.Port).
				Should(Equal(peer.Name), "want a pod on %s to reach a Service", describe(node))
			Eventually(ctx, f.Resolve).WithArguments(from, service.Name).
				Should(Equal(service.Spec.ClusterIP), "want a pod on %s to resolve a Service's name", describe(node))
		}
	})

func readyNodes(ctx context.Context, f *framework.Fixture) (ready []corev1.Node) {
	f.Given("at least two nodes are Ready", func() {
		var nodes corev1.NodeList
		f.Must(f.Client.Resources().GetControllerRuntimeClient().List(ctx, &nodes), "list nodes")
		ready = slices.DeleteFunc(nodes.Items, func(node corev1.Node) bool { return !objects.NodeReady(&node) })
		Expect(len(ready)).To(BeNumerically(">=", 2), "want a second node to reach")
	})
	return ready
}

func describe(node corev1.Node) string {
	return fmt.Sprintf("%s (kubelet %s)", node.Name, node.Status.NodeInfo.KubeletVersion)
}
