package drain

import (
	"context"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("drain/evict", "a drain evicts a node's pods, all but a DaemonSet's").
	Run(func(ctx context.Context, f *framework.Fixture) {
		agent := f.Deploy(ctx, "agent", workload.As(workload.DaemonSet), workload.Replicas(3), f.TolerateC(ctx))
		f.Given("a DaemonSet has a pod on each node", func() { Eventually(ctx, agent.Placement).Should(RunOnePerNode(f.A, f.B, f.C)) })
		agents := agent.Placement(ctx)
		f.LeaveRoom(ctx, roomForTen(f))
		f.By("place 2, 4 and 4")
		web := f.Deploy(ctx, "web", workload.Replicas(10), f.TolerateC(ctx))
		Eventually(ctx, web.Placement).Should(SatisfyAll(RunOn(f.C, 2), RunOn(f.A, 4), RunOn(f.B, 4)))
		old := web.Placement(ctx)

		f.By("drain B")
		f.Inject(ctx, fault.Cordon(f.B))
		Expect(f.Drain(ctx, f.B)).To(Succeed(), "want no eviction refused")
		Eventually(ctx, web.Placement).Should(SatisfyAll(
			RunOn(f.B, 0),
			LeavePending(4, because.Cordoned(1), because.NoCPU(2)),
		))
		Expect(agent.Placement(ctx)).To(Keep(agents))

		f.By("control: the pods on the other nodes stay")
		Expect(web.Placement(ctx)).To(SatisfyAll(Keep(old.Only(f.A)), Keep(old.Only(f.C))))

		f.By("uncordon B")
		f.Undo(ctx, fault.Cordon(f.B))
		Eventually(ctx, web.Placement).Should(RunAll())
	})
