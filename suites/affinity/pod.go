package affinity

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

var _ = framework.Spec("affinity/pod-together", "a required pod affinity keeps replicas in one site, as that site grows").
	Needs(clusters.Canaries).
	Otherwise(togetherByALabelThatIsThere).
	Run(func(ctx context.Context, f *framework.Fixture) {
		f.SetSites(ctx, "east", "west", "centre")
		// C stays open throughout, so that only the affinity keeps pods out of its site.
		web := f.DeployColocated(ctx, f.A, "web", workload.RequireTogether(framework.Site), f.TolerateC(ctx))

		for _, replicas := range []int{5, 10} {
			f.By(fmt.Sprint("scale to ", replicas))
			web.Update(ctx, workload.Replicas(replicas))
			Eventually(ctx, web.Placement).Should(RunAllOn(f.A))
		}
		old := web.Placement(ctx)
		f.ControlUses(ctx, f.B)

		f.By("move B into A's site, fill A, and scale to 15")
		f.Inject(ctx, fault.Label(f.B, framework.Site, "east"))
		f.Fill(ctx, f.A)
		web.Update(ctx, workload.Replicas(15))
		Eventually(ctx, web.Placement).Should(SatisfyAll(Keep(old), RunOn(f.A, 10), RunOn(f.B, 5)))
	})

var _ = framework.Spec("affinity/pod-apart", "a required anti-affinity admits one replica per site").
	Needs(clusters.ThirdNode).
	Needs(clusters.Pending).
	Otherwise(apartByALabelThatIsThere, clusters.Pending).
	Run(func(ctx context.Context, f *framework.Fixture) {
		f.By("B and C share a site")
		f.SetSites(ctx, "east", "west", "west")
		web := f.Deploy(ctx, "web", workload.Replicas(5), workload.RequireApart(framework.Site), f.TolerateC(ctx))
		Eventually(ctx, web.Placement).Should(SatisfyAll(Run(2), RunOn(f.A, 1), LeavePending(3, because.AntiAffinity(3))))

		f.By("give C a site of its own")
		f.Inject(ctx, fault.Label(f.C, framework.Site, "centre"))
		Eventually(ctx, web.Placement).Should(SatisfyAll(RunOnePerNode(f.A, f.B, f.C), LeavePending(2, because.AntiAffinity(3))))

		f.ControlFits(ctx, 5)
	})

func togetherByALabelThatIsThere(ctx context.Context, f *framework.Fixture) {
	sites := f.TwoSites(ctx)
	web := f.Deploy(ctx, "web", workload.RequireTogether(sites.Key))
	first := web.Pod(ctx).Spec.NodeName
	other := f.A
	if first == f.A {
		other = f.B
	}

	f.By("scale to 5")
	web.Update(ctx, workload.Replicas(5))
	Eventually(ctx, web.Placement).Should(RunAllOn(first))

	f.ControlUses(ctx, other)
}

func apartByALabelThatIsThere(ctx context.Context, f *framework.Fixture) {
	web := f.Deploy(ctx, "web", workload.Replicas(5), workload.RequireApart(f.TwoSites(ctx).Key))
	Eventually(ctx, web.Placement).Should(SatisfyAll(RunOnePerNode(f.A, f.B), LeavePending(3, because.AntiAffinity(2))))

	f.ControlFits(ctx, 5)
}
