package virtual

import (
	"context"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("virtual/taint", "pods without the provider toleration stay off virtual nodes").
	Needs(clusters.OpenStack).
	Otherwise(taintOfOwnNode, clusters.VirtualNode, clusters.Pending).
	Run(func(ctx context.Context, f *framework.Fixture) {
		node := f.OpenStack.StartInstance(ctx)
		selecting := f.Deploy(ctx, "selecting", workload.SelectVirtual())
		Eventually(ctx, selecting.Placement).Should(LeavePending(1, because.Tainted(2), because.NotSelected(2)))
		plain := f.Deploy(ctx, "plain", workload.Replicas(2), workload.LeanTowards(node))
		Eventually(ctx, plain.Placement).Should(Fit(f.A, f.B))

		var tolerant *framework.Workload
		f.Control("with the toleration, the same preference leads there", func() {
			tolerant = f.Deploy(ctx, "tolerant", workload.LeanTowards(node), workload.TolerateVirtual())
			Eventually(ctx, tolerant.Placement).Should(RunAllOn(node))
		})
		f.OpenStack.ExpectCapsules(ctx, tolerant)
	})

var _ = framework.Spec("virtual/daemonsets", "a DaemonSet that tolerates everything becomes a capsule on every instance").
	Needs(clusters.OpenStack).
	Needs(clusters.Own).
	Run(func(ctx context.Context, f *framework.Fixture) {
		one, other := f.OpenStack.StartInstance(ctx), f.OpenStack.StartInstance(ctx)
		agent := f.Deploy(ctx, "agent", workload.As(workload.DaemonSet), workload.Replicas(5), workload.TolerateEverything())
		Eventually(ctx, agent.Placement).Should(RunOnePerNode(f.C, f.A, f.B, one, other))
		f.OpenStack.ExpectCapsules(ctx, agent)

		f.By("exclude virtual nodes by affinity")
		agent.RollOut(ctx, workload.AvoidVirtual(), workload.Replicas(3))
		Eventually(ctx, agent.Placement).Should(RunAllOn(f.C, f.A, f.B))
		f.OpenStack.ExpectCapsules(ctx)
	})
