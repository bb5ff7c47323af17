package failure

import (
	"context"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/when"
	"github.com/shakedown/shakedown/framework/within"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("failure/taint-returns", "a dead node's NoSchedule taint is put back when someone removes it").
	Needs(clusters.Power).
	Needs(clusters.Pending).
	Label("chaos").
	Takes(8 * time.Second).
	Run(func(ctx context.Context, f *framework.Fixture) {
		f.SetSites(ctx, "east", "west", "centre")
		onB := workload.Select(framework.Site, "west")
		f.ControlColocates(ctx, f.B, workload.As(workload.BarePods), onB)

		takeOut(ctx, f, fault.PowerOff(f.B), f.B)
		noSchedule := corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule}
		f.MeasureLoss(ctx, f.B, nil)
		f.Await(ctx, when.Tainted(f.B, noSchedule))

		f.By("remove the taint by hand")
		removal := fault.RemoveTaint(f.B, noSchedule)
		f.Inject(ctx, removal)
		f.Measure(ctx, "taint", when.Injected(removal), when.Tainted(f.B, noSchedule).After(when.Injected(removal)), within.Reaction())

		// The default toleration covers the NoExecute taint, so only the other can keep this pod off.
		f.By("a pod selects B")
		web := f.Deploy(ctx, "web", onB, f.TolerateC(ctx))
		Eventually(ctx, web.Placement).Should(LeavePending(1, because.Tainted(1), because.NotSelected(len(f.Nodes())-1)))
	})
