package failure

import (
	"context"
	"fmt"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/when"
	"github.com/shakedown/shakedown/framework/within"
)

var _ = framework.Spec("failure/zone-down", "a lost zone's nodes are emptied at the limited rate, into another zone").
	Needs(clusters.Own).
	Label("chaos").
	Slow().
	Run(func(ctx context.Context, f *framework.Fixture) {
		f.By("A and B form one zone, and C is in another")
		f.Inject(ctx, fault.Label(f.A, corev1.LabelTopologyZone, "east"), fault.Label(f.B, corev1.LabelTopologyZone, "east"), fault.Label(f.C, corev1.LabelTopologyZone, "west"))
		onA, onB := f.PileOn(ctx, f.A, "on-a", f.TolerateC(ctx)), f.PileOn(ctx, f.B, "on-b", f.TolerateC(ctx))
		lost := map[string]corev1.Pod{f.A: onA.Pod(ctx), f.B: onB.Pod(ctx)}

		takeOut(ctx, f, fault.LoseZone("east"), f.A, f.B)
		for _, node := range []string{f.A, f.B} {
			f.Measure(ctx, "detection", when.LastHeartbeat(node), when.NotReady(node), within.GracePeriod())
		}
		a, b := when.Tainted(f.A, unreachable), when.Tainted(f.B, unreachable)
		f.Measure(ctx, "first taint", when.Earlier(when.NotReady(f.A), when.NotReady(f.B)), when.Earlier(a, b), within.Tainting())
		f.Measure(ctx, "second taint", when.Earlier(a, b), when.Later(a, b), within.TaintInterval())
		apart := f.Await(ctx, when.NotReady(f.A)) - f.Await(ctx, when.NotReady(f.B))
		if earliest, _, _ := within.TaintInterval().Bounds(f.Timing, false); max(apart, -apart) >= earliest {
			f.Note(fmt.Sprintf("the nodes were noticed %s apart, which alone kept the second taint from coming early", max(apart, -apart)))
		}
		for _, node := range []string{f.A, f.B} {
			f.Measure(ctx, "eviction", when.Tainted(node, unreachable), when.Evicted(lost[node]), within.DefaultToleration())
		}

		f.By("all recover on C")
		Eventually(ctx, onA.Placement).Should(RunAllOn(f.C))
		Eventually(ctx, onB.Placement).Should(RunAllOn(f.C))
	})
