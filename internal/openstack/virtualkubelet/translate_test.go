package virtualkubelet

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/shakedown/shakedown/internal/openstack/project"
	"github.com/shakedown/shakedown/internal/openstack/standin"
	"github.com/shakedown/shakedown/internal/openstack/zun"
	"github.com/shakedown/shakedown/internal/testsupport/seeded"
)

func TestZunAcceptsEveryTranslatedPod(t *testing.T) {
	server, err := standin.Start(t.Context(), standin.Options{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	defer func() { _ = server.Close() }()
	project, err := project.Open(t.Context(), server.Credentials(standin.Member), 0)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())

	label := rapid.StringMatching(`[a-z0-9]([a-z0-9-]{0,60}[a-z0-9])?`)
	container := rapid.Custom(func(t *rapid.T) corev1.Container {
		return corev1.Container{
			Name: label.Draw(t, "name"), Image: "nginx", Args: rapid.SliceOf(rapid.String()).Draw(t, "args"),
			Ports: []corev1.ContainerPort{{Name: label.Draw(t, "port"), ContainerPort: 80,
				Protocol: rapid.SampledFrom([]corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP}).Draw(t, "protocol")}},
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
				corev1.ResourceCPU:    *resource.NewMilliQuantity(rapid.Int64Range(0, 16_000).Draw(t, "cpu"), resource.DecimalSI),
				corev1.ResourceMemory: *resource.NewQuantity(rapid.Int64Range(0, 8<<30).Draw(t, "memory"), resource.BinarySI),
			}},
			VolumeMounts: []corev1.VolumeMount{{Name: "token", MountPath: "/token"}},
		}
	})
	seeded.Check(t, func(t *rapid.T) {
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: label.Draw(t, "namespace"), Name: strings.Join(rapid.SliceOfN(label, 1, 4).Draw(t, "pod"), ".")},
			Spec:       corev1.PodSpec{Containers: rapid.SliceOfN(container, 1, 3).Draw(t, "containers")},
		}
		template := translate(pod, zun.Owner{}, "", nil)
		NewWithT(t).Expect(project.Zun.Create(t.Context(), template)).To(HaveField("Containers", HaveLen(len(pod.Spec.Containers))))
		for i, spec := range template.Spec.Containers {
			NewWithT(t).Expect(spec.Resources.Requests.Mebibytes << 20).To(BeNumerically(">=", pod.Spec.Containers[i].Resources.Requests.Memory().Value()))
		}
	})
}
