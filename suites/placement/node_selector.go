package placement

import (
	"context"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("placement/node-selector", "a node selector admits only the nodes with its label").
	Run(func(ctx context.Context, f *framework.Fixture) {
		f.SetSites(ctx, "east", "west", "centre")

		f.By("select A's site")
		web := f.Deploy(ctx, "web", workload.Replicas(5), workload.Select(framework.Site, "east"))
		Eventually(ctx, web.Placement).Should(RunAllOn(f.A))

		f.By("select a site that no node has")
		lost := f.Deploy(ctx, "lost", workload.Replicas(5), workload.Select(framework.Site, "nowhere"), f.TolerateC(ctx))
		Eventually(ctx, lost.Placement).Should(LeavePending(5, because.NotSelected(3)))

		f.ControlUses(ctx, f.B)
	})
