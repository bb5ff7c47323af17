// Package drain checks cordons, drains and PodDisruptionBudgets.
package drain

import (
	"cmp"
	"context"
	"maps"
	"slices"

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

var _ = framework.Spec("drain/cordon", "a cordoned node keeps its pods and takes no more").
	Needs(clusters.Canaries).
	Needs(clusters.Pending).
	Run(func(ctx context.Context, f *framework.Fixture) {
		web := cordonThenScale(ctx, f)

		f.By("control: without the cordon, the waiting pods fit")
		f.Undo(ctx, fault.Cordon(f.B))
		Eventually(ctx, web.Placement).Should(Fit())
	})

var _ = framework.Spec("drain/uncordon", "an uncordoned node takes the pods that were waiting").
	Needs(clusters.Canaries).
	Needs(clusters.Pending).
	Run(func(ctx context.Context, f *framework.Fixture) {
		web := cordonThenScale(ctx, f)
		waiting := web.Placement(ctx).On("")

		f.By("uncordon B")
		cordon := fault.Cordon(f.B)
		f.Undo(ctx, cordon)
		f.Measure(ctx, "taint removal", when.Undone(cordon), when.Untainted(f.B, unschedulable), within.Reaction())
		for _, pod := range waiting {
			f.Measure(ctx, "binding", when.Undone(cordon), when.Bound(pod), within.Backoff())
			f.Measure(ctx, "start", when.Bound(pod), when.Ready(pod), within.Startup())
		}
		Eventually(ctx, web.Placement).Should(SatisfyAll(RunOn(f.B, 4), RunAll()))
	})

var unschedulable = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}

// inFifths shares out capacity for the pods: two fifths each on A and B, and one on C, or on A where there is no C.
func inFifths(f *framework.Fixture, pods int) framework.Capacity {
	capacity := framework.Capacity{f.A: pods / 5 * 2, f.B: pods / 5 * 2}
	capacity[cmp.Or(f.C, f.A)] += pods / 5
	return capacity
}

func takeUp(capacity framework.Capacity) OmegaMatcher {
	var matchers []OmegaMatcher
	for _, node := range slices.Sorted(maps.Keys(capacity)) {
		matchers = append(matchers, RunOn(node, capacity[node]))
	}
	return SatisfyAll(matchers...)
}

// cordonThenScale leaves 2 of 10 pods Pending, while B has capacity for just those.
func cordonThenScale(ctx context.Context, f *framework.Fixture) *framework.Workload {
	f.LeaveCapacity(ctx, inFifths(f, 10))
	half := f.LeaveCapacity(ctx, inFifths(f, 5))
	f.By("place 5, with 2 on B")
	web := f.Deploy(ctx, "web", workload.Replicas(5), f.TolerateC(ctx))
	Eventually(ctx, web.Placement).Should(takeUp(inFifths(f, 5)))
	old := web.Placement(ctx)
	half.Remove(ctx)

	f.By("cordon B")
	f.Inject(ctx, fault.Cordon(f.B))
	Expect(f.Node(ctx, f.B).Spec.Unschedulable).To(BeTrue(), "want B unschedulable")
	f.Measure(ctx, "taint", when.Injected(fault.Cordon(f.B)), when.Tainted(f.B, unschedulable), within.Reaction())

	f.By("scale to 10")
	web.Update(ctx, workload.Replicas(10))
	Eventually(ctx, web.Placement).Should(SatisfyAll(
		Keep(old),
		RunOn(f.B, 2),
		Run(8),
		LeavePending(2, because.Cordoned(1), because.NoCPU(len(f.Nodes())-1)),
	))
	return web
}
