package placement

import (
	"context"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("placement/node-selector", "a node selector admits only the nodes with its label").
	Needs(clusters.Pending).
	Run(func(ctx context.Context, f *framework.Fixture) {
		sites := f.TwoSites(ctx)

		f.By("select A's site")
		web := f.Deploy(ctx, "web", workload.Replicas(5), workload.Select(sites.Key, sites.A))
		Eventually(ctx, web.Placement).Should(RunAllOn(f.A))

		f.By("select a site that no node has")
		lost := f.Deploy(ctx, "lost", workload.Replicas(5), workload.Select(sites.Key, "nowhere"), f.TolerateC(ctx))
		Eventually(ctx, lost.Placement).Should(LeavePending(5, because.NotSelected(len(f.Nodes()))))

		f.ControlUses(ctx, f.B)
	})
