package framework

import (
	"context"
	"fmt"
	"slices"

	"github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework/workload"
	"github.com/shakedown/shakedown/internal/existing"
	"github.com/shakedown/shakedown/internal/history/recorder"
	"github.com/shakedown/shakedown/internal/kube/objects"
)

// thirdTaint stands on a third canary for the control plane's taint on C.
var thirdTaint = corev1.Taint{Key: objects.Prefix + "third", Effect: corev1.TaintEffectNoSchedule}

// A guest is a worker's stay in an existing cluster.
type guest struct {
	*existing.Cluster
	// warm holds the nodes that have the image.
	warm map[string]bool
	// limits are from the latest namespace that had any. A controller may be slow to give them to a new one.
	limits []corev1.LimitRangeItem
}

func (w *worker) visit(ctx context.Context) error {
	cluster, err := existing.Open(ctx, w.plan.Target)
	if err != nil {
		return err
	}
	w.cluster, w.guest, w.info = cluster, &guest{Cluster: cluster, warm: map[string]bool{}}, cluster.Info()
	w.watch()
	context.AfterFunc(w.usable, cluster.WindDown)
	return cluster.Prepare(ctx)
}

// borrow gets the spec's nodes, and returns the part of the cluster that is to be recorded.
func (f *Fixture) borrow(ctx context.Context, namespace string) (nodes clusters.Nodes, scope recorder.Scope, err error) {
	if f.guest == nil {
		nodes, err = f.cluster.Lend(ctx)
		return nodes, scope, err
	}
	f.loan, err = f.guest.AssignFor(ctx, f.needs)
	f.VirtualNode, f.StorageClass, f.Batch = f.loan.Virtual, f.worker.plan.Target.StorageClass, f.worker.plan.Target.Nodes
	return f.loan.Nodes, recorder.Scope{Namespace: namespace, Nodes: f.loan.All, Volumes: slices.Contains(f.needs, clusters.StorageClass)}, err
}

// settleIn makes the borrowed nodes look as a spec expects.
func (f *Fixture) settleIn(ctx context.Context) {
	ginkgo.GinkgoHelper()
	if slices.Contains(f.needs, clusters.ThirdNode) {
		f.Inject(ctx, fault.Taint(f.C, thirdTaint))
	}
	for _, node := range []string{f.A, f.B} {
		if f.Has(clusters.Kubelet) && !f.guest.warm[node] {
			f.warm(ctx, node)
			f.guest.warm[node] = true
		}
	}
}

// warm has the node pull the image, which would otherwise count towards a measurement.
// A pod that does not start for another reason is for the spec to find.
func (f *Fixture) warm(ctx context.Context, node string) {
	ginkgo.GinkgoHelper()
	w := f.Deploy(ctx, f.unique("pull"), workload.As(workload.BarePods), workload.OnNode(node))
	var failure string
	f.Try(ctx, func() bool {
		var pod corev1.Pod
		f.Get(ctx, w.Name(), &pod)
		failure = objects.PullFailure(&pod)
		return failure != "" || pod.Status.Phase != corev1.PodPending
	})
	if failure != "" {
		problem := fmt.Errorf("%s cannot get the image (%s): name one that it can with --image, and --pull-secret", node, failure)
		f.worker.giveUp(problem)
		f.Must(problem, "start a pod")
	}
	w.Remove(ctx)
}
