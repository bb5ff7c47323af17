// Package failure checks how a cluster notices, and recovers from, the loss of a node.
package failure

import (
	"context"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/when"
	"github.com/shakedown/shakedown/framework/within"
	"github.com/shakedown/shakedown/framework/workload"
)

var (
	unreachable = corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute}
	// A node that boots and reports before it is Ready has the one swapped for the other.
	notReady = corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoExecute}
)

var _ = framework.Spec("failure/node-down", "a dead node is noticed, and its pods replaced, on time").
	Needs(clusters.Power).
	Slow().
	Run(func(ctx context.Context, f *framework.Fixture) {
		web := f.Deploy(ctx, "web", workload.Replicas(3), workload.PreferApart(corev1.LabelHostname))
		tolerant := f.Deploy(ctx, "tolerant", workload.OnNode(f.B), workload.TolerateEverything())
		f.Given("replicas are on both workers, and B is sending heartbeats", func() {
			Eventually(ctx, web.Placement).Should(SatisfyAll(RunAll(), Use(f.A, f.B)))
			f.Await(ctx, when.LastHeartbeat(f.B))
		})
		old, spared := web.Placement(ctx), tolerant.Running(ctx)
		lost := old.On(f.B)

		f.By("power off B")
		outage := fault.PowerOff(f.B)
		f.Inject(ctx, outage)
		f.MeasureLoss(ctx, f.B, lost)

		f.By("its replicas are replaced on A")
		Eventually(ctx, web.Placement).Should(RunAllOn(f.A))
		for _, pod := range web.Placement(ctx).Since(old) {
			f.Measure(ctx, "replacement", when.Evicted(lost[0]), when.Ready(pod), within.Startup())
		}
		Expect(web.FewestReady(ctx)).To(BeNumerically(">=", 1), "want a replica Ready throughout")

		f.By("control: A's replicas, and the pod on B that tolerates the taint, stay")
		Expect(web.Placement(ctx)).To(Keep(old.Only(f.A)))
		Expect(tolerant.Placement(ctx)).To(Keep(spared))

		f.By("power on B")
		f.Undo(ctx, outage)
		f.Measure(ctx, "taint removal", when.ReadyAgain(f.B), when.Untainted(f.B, unreachable, notReady), within.MonitorPeriod())
		Eventually(ctx, func() []corev1.Taint { return f.Node(ctx, f.B).Spec.Taints }).Should(BeEmpty(), "want B back with no taint")
		for _, pod := range lost {
			f.Await(ctx, when.Gone(pod))
		}
		Eventually(ctx, tolerant.Placement).Should(RunAllOn(f.B))
	})
