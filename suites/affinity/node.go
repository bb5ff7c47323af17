// Package affinity checks required affinities, to nodes and between pods.
package affinity

import (
	"context"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/framework"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("affinity/node-one-value", "a required node affinity admits only the nodes with its value").
	Run(func(ctx context.Context, f *framework.Fixture) {
		sites := f.TwoSites(ctx)

		web := f.Deploy(ctx, "web", workload.Replicas(5), workload.RequireNodes(sites.Key, sites.A))
		Eventually(ctx, web.Placement).Should(RunAllOn(f.A))

		f.ControlUses(ctx, f.B)
	})

var _ = framework.Spec("affinity/node-many-values", "a required node affinity admits each of its values, and no other").
	Needs(clusters.ThirdNode).
	Run(func(ctx context.Context, f *framework.Fixture) {
		f.SetSites(ctx, "east", "west", "centre")
		westOrCentre := workload.RequireNodes(framework.Site, "centre", "west")

		f.By("with B full, C is eligible and A is not")
		filler := f.Fill(ctx, f.B)
		first := f.Deploy(ctx, "first", workload.Replicas(2), westOrCentre, f.TolerateC(ctx))
		Eventually(ctx, first.Placement).Should(RunAllOn(f.C))

		f.By("with C full, B is eligible and A is not")
		filler.Remove(ctx)
		f.Fill(ctx, f.C)
		second := f.Deploy(ctx, "second", workload.Replicas(2), westOrCentre, f.TolerateC(ctx))
		Eventually(ctx, second.Placement).Should(RunAllOn(f.B))

		f.ControlUses(ctx, f.A)
	})
