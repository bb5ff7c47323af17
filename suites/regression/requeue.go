package regression

import (
	"context"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

// kubernetes#109442: the scheduler ignored the label because of the taint, and the taint's removal because no taint had rejected the pod.
var _ = framework.Spec("regression/labelled-while-tainted", "a Pending pod is bound once the node that came to match it loses its taint").
	Needs(clusters.Canaries).
	Needs(clusters.Pending).
	Label("chaos").
	Run(func(ctx context.Context, f *framework.Fixture) {
		east, west := deployWaitingFor(ctx, f, "east"), deployWaitingFor(ctx, f, "west")
		// A binding is the proof: a kubelet that has yet to see its new label may refuse the pod.
		f.Control("on a node with no taint, the label alone draws the pod", func() {
			f.Inject(ctx, fault.Label(f.A, framework.Site, "east"))
			Eventually(ctx, east.Placement).Should(Fit(f.A))
		})

		f.By("B gets the label while it is tainted, and then loses the taint")
		starting := fault.Taint(f.B, corev1.Taint{Key: "shakedown.test/starting", Effect: corev1.TaintEffectNoSchedule})
		f.Inject(ctx, starting, fault.Label(f.B, framework.Site, "west"))
		f.Undo(ctx, starting)
		Eventually(ctx, west.Placement).Should(Fit(f.B))
	})

// deployWaitingFor returns once a pod is Pending for want of the site alone. Had C's taint rejected it too, any change of taints would wake it.
func deployWaitingFor(ctx context.Context, f *framework.Fixture, site string) *framework.Workload {
	w := f.Deploy(ctx, site, workload.As(workload.BarePods), workload.Select(framework.Site, site), f.TolerateC(ctx))
	f.Given("no node is in the "+site, func() {
		Eventually(ctx, w.Placement).Should(LeavePending(1, because.NotSelected(len(f.Nodes()))))
	})
	return w
}
