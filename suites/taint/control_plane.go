// Package taint checks taints and tolerations.
package taint

import (
	"context"
	"fmt"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("taint/control-plane-excluded", "plain pods stay off the control-plane node").
	Needs(clusters.ControlPlaneNode).
	Run(func(ctx context.Context, f *framework.Fixture) {
		// Leaning towards C leaves its taint as the only thing that keeps them off.
		web := f.Deploy(ctx, "web", workload.As(workload.ReplicationController), workload.Replicas(0), workload.LeanTowards(f.C))
		for _, replicas := range []int{2, 3, 5} {
			f.By(fmt.Sprint("scale to ", replicas))
			web.Update(ctx, workload.Replicas(replicas))
			Eventually(ctx, web.Placement).Should(RunAllOn(f.A, f.B))
		}

		f.ControlUses(ctx, f.C, workload.LeanTowards(f.C), f.TolerateC(ctx))
	})

var _ = framework.Spec("taint/control-plane-tolerated", "a toleration lets new pods onto the control-plane node").
	Needs(clusters.Own).
	Run(func(ctx context.Context, f *framework.Fixture) {
		web := f.Deploy(ctx, "web", workload.As(workload.ReplicationController), workload.Replicas(5))
		old := web.Running(ctx)
		onlyCHasCapacity(ctx, f)

		f.By("add the toleration, and scale to 6")
		web.Update(ctx, f.TolerateC(ctx), workload.Replicas(6))
		Eventually(ctx, web.Placement).Should(SatisfyAll(Keep(old), RunOn(f.C, 1), RunAll()))
	})

var _ = framework.Spec("taint/control-plane-untainted", "without its taint the control-plane node takes plain pods").
	Needs(clusters.Own).
	Run(func(ctx context.Context, f *framework.Fixture) {
		plain := onlyCHasCapacity(ctx, f)

		f.By("remove C's taint")
		for _, taint := range f.ControlPlaneTaints(ctx) {
			f.Inject(ctx, fault.Untaint(f.C, taint.Key))
		}
		Eventually(ctx, plain.Placement).Should(RunAllOn(f.C))
	})

// onlyCHasCapacity fills the workers, and returns a plain pod that nothing but C's taint keeps Pending.
func onlyCHasCapacity(ctx context.Context, f *framework.Fixture) *framework.Workload {
	f.Fill(ctx, f.A, f.B)
	f.By("control: with the workers full, a plain pod waits")
	plain := f.Deploy(ctx, "plain")
	Eventually(ctx, plain.Placement).Should(LeavePending(1, because.Tainted(1), because.NoCPU(2)))
	return plain
}
