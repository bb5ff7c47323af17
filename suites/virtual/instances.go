// Package virtual checks virtual-kubelet instances that share one OpenStack Zun.
package virtual

import (
	"context"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/when"
	"github.com/shakedown/shakedown/framework/within"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("virtual/one-instance", "one instance is one node, so anti-affine replicas wait though Zun has capacity").
	Needs(clusters.OpenStack).
	Otherwise(oneOwnNode, clusters.VirtualNode, clusters.Pending).
	Run(func(ctx context.Context, f *framework.Fixture) {
		node, db := twoApartOnOneInstance(ctx, f)

		f.Control("without the rule, Zun runs two more", func() {
			plain := f.Deploy(ctx, "plain", workload.Virtual(), workload.Replicas(2))
			Eventually(ctx, plain.Placement).Should(RunAllOn(node))
			f.OpenStack.ExpectCapsules(ctx, db, plain)
		})
	})

var _ = framework.Spec("virtual/more-instances", "each further instance takes one more anti-affine replica into the same Zun").
	Needs(clusters.OpenStack).
	Run(func(ctx context.Context, f *framework.Fixture) {
		first, db := twoApartOnOneInstance(ctx, f)
		second := addInstanceFor(ctx, f, db)

		f.By("scale to 3")
		db.Update(ctx, workload.Replicas(3))
		Eventually(ctx, db.Placement).Should(SatisfyAll(RunOnePerNode(first, second), LeavePending(1, because.AntiAffinity(2))))
		third := addInstanceFor(ctx, f, db)

		Eventually(ctx, db.Placement).Should(RunOnePerNode(first, second, third))
		f.OpenStack.ExpectCapsules(ctx, db)
	})

func twoApartOnOneInstance(ctx context.Context, f *framework.Fixture) (string, *framework.Workload) {
	node := f.OpenStack.StartInstance(ctx)
	db := f.Deploy(ctx, "db", workload.As(workload.StatefulSet), workload.Replicas(2), workload.Virtual(), workload.RequireApart(corev1.LabelHostname))
	Eventually(ctx, db.Placement).Should(SatisfyAll(RunOnePerNode(node), LeavePending(1, because.AntiAffinity(1))))
	f.OpenStack.ExpectCapsules(ctx, db)
	return node, db
}

// addInstanceFor measures how soon the workload's one Pending replica runs on a new instance.
func addInstanceFor(ctx context.Context, f *framework.Fixture, db *framework.Workload) string {
	f.By("start another instance")
	waiting := db.Placement(ctx).On("")[0]
	node := f.OpenStack.StartInstance(ctx)
	f.Measure(ctx, "binding", when.Joined(node), when.Bound(waiting), within.Backoff())
	f.Measure(ctx, "start", when.Bound(waiting), when.Ready(waiting), within.Capsule())
	return node
}
