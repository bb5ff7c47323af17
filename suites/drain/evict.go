package drain

import (
	"context"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("drain/evict", "a drain evicts a node's pods, all but a DaemonSet's").
	Needs(clusters.Canaries).
	Needs(clusters.Pending).
	Run(func(ctx context.Context, f *framework.Fixture) {
		agent := f.Deploy(ctx, "agent", workload.As(workload.DaemonSet), workload.Replicas(len(f.Nodes())), f.TolerateC(ctx))
		f.Given("a DaemonSet has a pod on each node", func() { Eventually(ctx, agent.Placement).Should(RunOnePerNode(f.Nodes()...)) })
		agents := agent.Placement(ctx)
		f.LeaveCapacity(ctx, inFifths(f, 10))
		f.By("place 10, with 4 on B")
		web := f.Deploy(ctx, "web", workload.Replicas(10), f.TolerateC(ctx))
		Eventually(ctx, web.Placement).Should(takeUp(inFifths(f, 10)))
		old := web.Placement(ctx)

		f.By("drain B")
		f.Inject(ctx, fault.Cordon(f.B))
		Expect(f.Drain(ctx, f.B)).To(Succeed(), "want no eviction refused")
		Eventually(ctx, web.Placement).Should(SatisfyAll(
			RunOn(f.B, 0),
			LeavePending(4, because.Cordoned(1), because.NoCPU(len(f.Nodes())-1)),
		))
		Expect(agent.Placement(ctx)).To(Keep(agents))

		f.By("control: the pods on the other nodes stay")
		Expect(web.Placement(ctx)).To(Keep(Placement{Pods: old.Since(old.Only(f.B))}))

		f.By("uncordon B")
		f.Undo(ctx, fault.Cordon(f.B))
		Eventually(ctx, web.Placement).Should(RunAll())
	})
