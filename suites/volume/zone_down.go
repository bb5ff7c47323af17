package volume

import (
	"context"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/clusters/openstack"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/when"
	"github.com/shakedown/shakedown/framework/within"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("volume/zone-down", "a pod waits for its volume's zone to return, and gets the same volume").
	Needs(clusters.OpenStack).
	Needs(clusters.TwoZones).
	Slow().
	Run(func(ctx context.Context, f *framework.Fixture) {
		here, there := f.OpenStack.Zones[0], f.OpenStack.Zones[1]
		node := f.OpenStack.StartInstanceIn(ctx, here)
		claim := f.OpenStack.Claim(ctx, "data", openstack.StorageClass{Zone: here})
		// A pod that the scheduler rejects just as its PVC is bound can miss its wake-up.
		f.Given("the PVC is bound", func() { claim.Bound(ctx) })
		db := f.Deploy(ctx, "db", workload.Virtual(), workload.Mount("data"))
		stateless := f.Deploy(ctx, "stateless", workload.Virtual())
		old, free := db.Pod(ctx), stateless.Pod(ctx)
		volume, capsule := claim.ExpectAttached(ctx, old), f.OpenStack.CapsuleOf(ctx, old)
		elsewhere := f.OpenStack.StartInstanceIn(ctx, there)
		f.Given("the instance is sending heartbeats", func() { f.Await(ctx, when.LastHeartbeat(node)) })

		f.By("lose the zone's only node")
		f.Inject(ctx, fault.PowerOff(node))
		f.MeasureLoss(ctx, node, []corev1.Pod{old, free})
		Eventually(ctx, db.Placement).Should(LeavePending(1, because.VolumeElsewhere(1)))
		f.Control("the pod with no volume moves to the other zone", func() { Eventually(ctx, stateless.Placement).Should(RunAllOn(elsewhere)) })

		f.By("add a node in the zone: the dead node's capsule still holds the volume")
		waiting := db.Placement(ctx).Pods[0]
		replacement := f.OpenStack.StartInstanceIn(ctx, here)
		f.Measure(ctx, "binding", when.Joined(replacement), when.Bound(waiting), within.Backoff())
		Expect(db.Placement(ctx)).To(Fit(replacement))
		f.Await(ctx, when.Event(waiting, "VolumeInUse"))
		f.Note("the replacement waited until the dead node's capsule was deleted by hand: no instance deletes another's")

		const fencing = "delete that capsule, as an operator would"
		f.By(fencing)
		f.OpenStack.DeleteCapsule(ctx, capsule)
		f.Measure(ctx, "recovery", when.Step(fencing), when.Ready(waiting), within.CapsuleReplacement())
		Expect(claim.ExpectAttached(ctx, waiting).ID).To(Equal(volume.ID), "want the same volume")
	})
