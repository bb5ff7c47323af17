package volume

import (
	"context"
	"fmt"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/clusters/openstack"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/when"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("volume/missing-claim", "a pod waits for its PersistentVolumeClaim, and then runs").
	Needs(clusters.OpenStack).
	Otherwise(missingClaimOfOwnClass, clusters.StorageClass, clusters.Pending).
	Run(func(ctx context.Context, f *framework.Fixture) {
		node, zone := f.OpenStack.StartInstance(ctx), f.OpenStack.VolumeZone
		f.Inject(ctx, fault.Label(node, framework.CinderZoneKey, zone))
		db := f.Deploy(ctx, "db", workload.Virtual(), workload.Mount("data"))
		Eventually(ctx, db.Placement).Should(LeavePending(1, because.NoClaim("data")))
		f.OpenStack.ExpectCapsules(ctx)

		f.By("create the PVC")
		claim := f.OpenStack.Claim(ctx, "data", openstack.StorageClass{Zone: zone})
		Eventually(ctx, db.Placement).Should(RunAllOn(node))
		claim.ExpectAttached(ctx, db.Pod(ctx))
	})

var _ = framework.Spec("volume/wait-for-consumer", "a volume that waits for its pod is made in that pod's zone").
	Needs(clusters.OpenStack).
	Needs(clusters.TwoZones).
	Otherwise(waitForConsumerOfOwnClass, clusters.StorageClass).
	Run(func(ctx context.Context, f *framework.Fixture) {
		zones := f.OpenStack.Zones[:2]
		var claims []*framework.Claim
		for i := range zones {
			claims = append(claims, f.OpenStack.Claim(ctx, fmt.Sprint("data-", i), openstack.StorageClass{WaitForConsumer: true}))
		}
		nodes := []string{f.OpenStack.StartInstanceIn(ctx, zones[0]), f.OpenStack.StartInstanceIn(ctx, zones[1])}
		f.Control("a later PVC that does not wait gets its volume", func() { f.OpenStack.Claim(ctx, "eager", openstack.StorageClass{}).Bound(ctx) })

		// One pod for each zone, since either might be Cinder's default.
		for i, zone := range zones {
			f.By("a pod asks for " + zone)
			Expect(claims[i].Volumes(ctx)).To(BeEmpty(), "want no volume before its pod")
			name := fmt.Sprint("data-", i)
			db := f.Deploy(ctx, name, workload.TolerateVirtual(), workload.Select(corev1.LabelTopologyZone, zone), workload.Mount(name))
			Eventually(ctx, db.Placement).Should(RunAllOn(nodes[i]))
			Expect(claims[i].ExpectAttached(ctx, db.Pod(ctx)).Zone).To(Equal(zone), "want the volume in the pod's zone")
		}
	})

var _ = framework.Spec("volume/reclaim", "a deleted PVC's volume leaves Cinder, even through an outage").
	Needs(clusters.OpenStack).
	Run(func(ctx context.Context, f *framework.Fixture) {
		retained := f.OpenStack.Claim(ctx, "retained", openstack.StorageClass{Retain: true})
		claim := f.OpenStack.Claim(ctx, "data", openstack.StorageClass{})
		var persistent, kept corev1.PersistentVolume
		f.Given("both PVCs are bound", func() {
			kept, _ = retained.Bound(ctx)
			persistent, _ = claim.Bound(ctx)
		})
		read := func(volume corev1.PersistentVolume) func() (corev1.PersistentVolumePhase, error) {
			return func() (corev1.PersistentVolumePhase, error) {
				err := f.Client.Resources().Get(ctx, volume.Name, "", &volume)
				if apierrors.IsNotFound(err) {
					return "", nil
				}
				return volume.Status.Phase, err
			}
		}

		f.By("delete both PVCs while Cinder is down")
		outage := fault.CinderFails()
		f.Inject(ctx, outage)
		retained.Delete(ctx)
		Eventually(ctx, read(kept)).Should(Equal(corev1.VolumeReleased), "want the retained volume Released")
		claim.Delete(ctx)
		f.Await(ctx, when.CallAffected(outage))
		Expect(read(persistent)()).To(Equal(corev1.VolumeReleased), "want the volume kept in Kubernetes while Cinder has it")
		Expect(claim.Volumes(ctx)).To(HaveLen(1), "want the volume still in Cinder")

		f.By("Cinder is back")
		f.Undo(ctx, outage)
		Eventually(ctx, read(persistent)).Should(BeEmpty(), "want the volume gone from Kubernetes")
		Expect(claim.Volumes(ctx)).To(BeEmpty(), "want the volume gone from Cinder")

		f.By("control: the one whose class says Retain stays")
		Expect(retained.Volumes(ctx)).To(HaveLen(1), "want the retained volume still in Cinder")
	})
