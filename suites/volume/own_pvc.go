package volume

import (
	"context"
	"fmt"
	"slices"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/shakedown/shakedown/framework"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

// An ownPVC is of the class that the user named.
type ownPVC struct {
	corev1.PersistentVolumeClaim
	f *framework.Fixture
}

func createPVC(ctx context.Context, f *framework.Fixture, name string) *ownPVC {
	c := &ownPVC{f: f, PersistentVolumeClaim: corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeClaimSpec{
		StorageClassName: &f.StorageClass,
		AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}}}
	f.Create(ctx, &c.PersistentVolumeClaim)
	return c
}

// volume waits for the PVC's binding.
func (c *ownPVC) volume(ctx context.Context) *corev1.PersistentVolume {
	return c.f.AwaitBound(ctx, &c.PersistentVolumeClaim)
}

// firstUse returns a running pod with the volume.
func (c *ownPVC) firstUse(ctx context.Context) corev1.Pod {
	if !waitsForConsumer(ctx, c.f) {
		requireReach(ctx, c.f, c.volume(ctx))
	}
	return c.use(ctx, "first")
}

func (c *ownPVC) use(ctx context.Context, name string, options ...workload.Option) corev1.Pod {
	writable := workload.Pod(func(pod *corev1.PodSpec) { pod.SecurityContext.FSGroup = pod.SecurityContext.RunAsUser })
	user := c.f.Deploy(ctx, name, append(options, workload.As(workload.BarePods), workload.Mount(c.Name), writable)...)
	Eventually(ctx, user.Placement).WithTimeout(framework.ProvisionLimit).
		Should(RunAll(), "want a pod to start with a volume of the class %s", c.f.StorageClass)
	return user.Pod(ctx)
}

func waitsForConsumer(ctx context.Context, f *framework.Fixture) bool {
	var class storagev1.StorageClass
	f.Must(f.Client.Resources().Get(ctx, f.StorageClass, "", &class), "read the storage class")
	return *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
}

// requireReach is for a class that binds at once, and so picks a zone with no regard for our nodes.
func requireReach(ctx context.Context, f *framework.Fixture, volume *corev1.PersistentVolume) {
	if !slices.ContainsFunc(f.Nodes(), func(node string) bool { return reaches(f.Node(ctx, node), volume) }) {
		f.Must(fmt.Errorf("it was made where neither %s nor %s can reach it", f.A, f.B), "use a volume of the class "+f.StorageClass)
	}
}

func reaches(node *corev1.Node, volume *corev1.PersistentVolume) bool {
	return storagehelpers.CheckNodeAffinity(volume, node.Labels) == nil
}
