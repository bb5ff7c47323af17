// Package regression checks for bugs that Kubernetes has shipped. A spec goes by behaviour, never by version.
package regression

import (
	"context"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

// kubernetes#123465: the scheduler gave up on the pod when it could not find one of the nodes.
var _ = framework.Spec("regression/volume-lists-missing-node", "a pod runs though its volume's affinity also lists a node that is gone").
	Needs(clusters.Canaries).
	Label("chaos").
	Run(func(ctx context.Context, f *framework.Fixture) {
		controlFollowsVolume(ctx, f)

		f.By("the volume lists B, and a node that is gone")
		db := deployWithVolumeOn(ctx, f, "db", hostname(ctx, f, f.B), "gone")
		Eventually(ctx, db.Placement).Should(RunAllOn(f.B))
	})

// kubernetes#125336: the scheduler took the values of the hostname label for the names of nodes.
var _ = framework.Spec("regression/hostname-is-not-node-name", "a pod runs on its volume's node though that node's hostname is not its name").
	Needs(clusters.Own).
	Label("chaos").
	Run(func(ctx context.Context, f *framework.Fixture) {
		controlFollowsVolume(ctx, f)

		f.By("B's hostname label differs from its name")
		f.Inject(ctx, fault.Label(f.B, corev1.LabelHostname, "renamed"))
		db := deployWithVolumeOn(ctx, f, "db", "renamed")
		Eventually(ctx, db.Placement).Should(RunAllOn(f.B))
	})

func controlFollowsVolume(ctx context.Context, f *framework.Fixture) {
	f.Control("a volume that lists only B draws its pod there", func() {
		Eventually(ctx, deployWithVolumeOn(ctx, f, "plain", hostname(ctx, f, f.B)).Placement).Should(RunAllOn(f.B))
	})
}

func hostname(ctx context.Context, f *framework.Fixture, node string) string {
	return f.Node(ctx, node).Labels[corev1.LabelHostname]
}

// deployWithVolumeOn gives a pod that would rather be on A a volume that is bound already, since the bugs need that.
func deployWithVolumeOn(ctx context.Context, f *framework.Fixture, name string, hostnames ...string) *framework.Workload {
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Mi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{
		Capacity: size, AccessModes: modes,
		ClaimRef:               &corev1.ObjectReference{Namespace: f.Namespace, Name: name},
		PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/tmp"}}, // which the pod never touches
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: hostnames}},
		}}}},
	}}
	f.CreateClusterWide(ctx, volume)
	// A PVC that overtakes its volume waits for the controller's next round.
	f.Given("the controller has seen the volume", func() {
		Eventually(ctx, func() corev1.PersistentVolumePhase {
			f.Must(f.Client.Resources().Get(ctx, volume.Name, "", volume), "read the volume")
			return volume.Status.Phase
		}).Should(Equal(corev1.VolumeAvailable), "want the volume Available")
	})
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeClaimSpec{
		VolumeName: volume.Name, StorageClassName: new(""), AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size},
	}}
	f.Create(ctx, claim)
	f.Given("the PVC is bound", func() { f.AwaitBound(ctx, claim) })
	return f.Deploy(ctx, name, workload.Mount(name), workload.LeanTowards(f.A))
}
