// Package volume checks the life of a PersistentVolumeClaim (PVC), and how its volume's zone decides where its pod can run:
// with Cinder, or with a storage class that the cluster came with.
package volume

import (
	"context"
	"fmt"
	"slices"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/clusters/openstack"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("volume/zone-conflict", "a volume's zone keeps its pod off virtual nodes that have no zone label").
	Needs(clusters.OpenStack).
	Otherwise(zoneConflictOfOwnClass, clusters.StorageClass, clusters.Pending).
	Run(func(ctx context.Context, f *framework.Fixture) {
		one, other := f.OpenStack.StartInstance(ctx), f.OpenStack.StartInstance(ctx)
		dedicated := corev1.Taint{Key: "shakedown.test/dedicated", Effect: corev1.TaintEffectNoSchedule}
		f.Inject(ctx, fault.Taint(f.A, dedicated), fault.Taint(f.B, dedicated))

		zone := f.OpenStack.VolumeZone
		persistent, volume := f.OpenStack.Claim(ctx, "data", openstack.StorageClass{Zone: zone}).Bound(ctx)
		Expect(volume).To(SatisfyAll(HaveField("Zone", zone), HaveField("Gibibytes", framework.ClaimGibibytes)), "want the volume as it was asked for")
		expectRequires(persistent, framework.CinderZoneKey, zone)

		db := f.Deploy(ctx, "db", workload.TolerateVirtual(), workload.Mount("data"))
		Eventually(ctx, db.Placement).Should(LeavePending(1, because.VolumeElsewhere(2), because.Tainted(3)))

		var plain *framework.Workload
		f.Control("without the volume, the pod runs", func() {
			plain = f.Deploy(ctx, "plain", workload.TolerateVirtual())
			Eventually(ctx, plain.Placement).Should(RunAllOn(one, other))
		})
		f.OpenStack.ExpectCapsules(ctx, plain)
	})

var _ = framework.Spec("volume/zone-label", "of the three zone labels, only the one that the volume requires admits its pod").
	Needs(clusters.OpenStack).
	Run(func(ctx context.Context, f *framework.Fixture) {
		decoy, node := f.OpenStack.StartInstance(ctx), f.OpenStack.StartInstance(ctx)
		zone := f.OpenStack.VolumeZone
		var pods []*framework.Workload
		for i, key := range framework.VolumeZoneKeys() {
			f.By("a volume requires " + key + ", and a node has the other two labels")
			name := fmt.Sprint("data-", i+1)
			claim := f.OpenStack.Claim(ctx, name, openstack.StorageClass{Zone: zone, ZoneKey: key})
			persistent, _ := claim.Bound(ctx)
			expectRequires(persistent, key, zone)
			var labels []fault.Fault
			for _, other := range slices.Delete(framework.VolumeZoneKeys(), i, i+1) {
				labels = append(labels, fault.Label(decoy, other, zone))
			}
			f.Inject(ctx, labels...)
			db := f.Deploy(ctx, name, workload.As(workload.BarePods), workload.Virtual(), workload.Mount(name))
			Eventually(ctx, db.Placement).Should(LeavePending(1, because.VolumeElsewhere(2)))

			f.By("the other node gets " + key)
			f.Inject(ctx, fault.Label(node, key, zone))
			Eventually(ctx, db.Placement).Should(RunAllOn(node))
			claim.ExpectAttached(ctx, db.Pod(ctx))
			f.Undo(ctx, append(labels, fault.Label(node, key, zone))...)
			pods = append(pods, db)
		}
		f.OpenStack.ExpectCapsules(ctx, pods...)
	})

func expectRequires(volume corev1.PersistentVolume, key, zone string) {
	Expect(volume.Spec.NodeAffinity).To(HaveField("Required.NodeSelectorTerms", ConsistOf(HaveField("MatchExpressions", ConsistOf(
		corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}},
	)))), "want the volume to require %s=%s", key, zone)
}
