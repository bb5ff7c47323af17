package virtual

import (
	"context"
	"fmt"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/e2e-framework/klient/k8s/resources"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/when"
	"github.com/shakedown/shakedown/framework/within"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("virtual/instance-restart", "a restarted instance adopts its capsules, and touches no other's").
	Needs(clusters.OpenStack).
	Run(func(ctx context.Context, f *framework.Fixture) {
		node, neighbour := f.OpenStack.StartInstance(ctx), f.OpenStack.StartInstance(ctx)
		web := f.Deploy(ctx, "web", workload.Replicas(2), workload.Virtual(), workload.RequireApart(corev1.LabelHostname))
		expectUndisturbed := steady(ctx, f, web)
		f.Given("each instance has a capsule", func() { Expect(web.Placement(ctx)).To(RunOnePerNode(node, neighbour)) })

		f.By("kill an instance, and start it again")
		crash := fault.PowerOff(node)
		f.Inject(ctx, crash)
		f.Undo(ctx, crash)

		f.By("a new pod shows that it has read Zun and acted")
		witness := f.Deploy(ctx, "witness", workload.OnNode(node))
		Eventually(ctx, witness.Placement).Should(RunAllOn(node))
		f.Given("it was back inside the grace period", func() {
			Expect(f.Happened(when.NotReady(node))).To(BeFalse(), "want the node Ready throughout")
		})

		expectUndisturbed()
		f.OpenStack.ExpectCapsules(ctx, web, witness)
	})

var _ = framework.Spec("virtual/instance-down", "a dead instance's pods are replaced on time, and it removes their capsules when it returns").
	Needs(clusters.OpenStack).
	Slow().
	Run(func(ctx context.Context, f *framework.Fixture) {
		node := f.OpenStack.StartInstance(ctx)
		web := f.Deploy(ctx, "web", workload.Replicas(2), workload.Virtual())
		old := web.Running(ctx)
		orphans := f.OpenStack.Capsules(ctx)
		spare := f.OpenStack.StartInstance(ctx)
		f.Given("the instance is sending heartbeats", func() { f.Await(ctx, when.LastHeartbeat(node)) })

		f.By("kill the instance")
		crash := fault.PowerOff(node)
		f.Inject(ctx, crash)
		f.MeasureLoss(ctx, node, old.Pods)
		Eventually(ctx, web.Placement).Should(RunAllOn(spare))
		for _, pod := range web.Placement(ctx).Pods {
			f.Measure(ctx, "replacement", when.Evicted(old.Pods[0]), when.Ready(pod), within.Capsule())
		}

		f.By("its capsules run on, and one's pod is deleted by force")
		Expect(f.OpenStack.Capsules(ctx)).To(SatisfyAll(HaveLen(4), ContainElements(orphans)), "want the old capsules beside the new")
		f.Note(fmt.Sprintf("%d orphaned capsules ran beside their replacements until their instance returned", len(orphans)))
		f.Must(f.Client.Resources().Delete(ctx, &old.Pods[0], resources.WithGracePeriod(0)), "delete a pod")

		f.By("start the instance")
		f.Undo(ctx, crash)
		for _, orphan := range orphans {
			f.Measure(ctx, "sweep", when.Undone(crash), when.CapsuleDeleted(orphan.ID), within.Capsule())
		}
		f.Await(ctx, when.Gone(old.Pods[1]))
		f.OpenStack.ExpectCapsules(ctx, web)
	})
