package virtualkubelet

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/openstack/zun"
)

func TestAPodIsReadyOnlyWhileZunSaysThatAllOfItRuns(t *testing.T) {
	for _, c := range []struct {
		capsule, container string
		policy             corev1.RestartPolicy
		hasRun             bool
		phase              corev1.PodPhase
		ready              bool
	}{
		{zun.Creating, zun.Creating, corev1.RestartPolicyAlways, false, corev1.PodPending, false},
		{zun.Running, zun.Running, corev1.RestartPolicyAlways, false, corev1.PodRunning, true},
		{zun.Running, zun.Stopped, corev1.RestartPolicyAlways, true, corev1.PodRunning, false},
		{"Unknown", zun.Running, corev1.RestartPolicyAlways, true, corev1.PodRunning, false},
		{zun.Error, zun.Creating, corev1.RestartPolicyNever, false, corev1.PodPending, false},
		{zun.Error, zun.Running, corev1.RestartPolicyAlways, true, corev1.PodFailed, false},
		{zun.Running, zun.Stopped, corev1.RestartPolicyNever, true, corev1.PodFailed, false}, // with no exit code, never Succeeded
	} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{RestartPolicy: c.policy, Containers: []corev1.Container{{Name: "app"}}}}
		capsule := &zun.Capsule{Status: c.capsule, Containers: []zun.Container{{Status: c.container}}}
		capsule.Containers[0].Environment.Marker = marker(pod, &pod.Spec.Containers[0])

		g := NewWithT(t)
		pod.Status = observe(pod, capsule, c.hasRun)
		g.Expect(pod.Status.Phase).To(Equal(c.phase), "%+v", c)
		g.Expect(objects.PodReady(pod)).To(Equal(c.ready), "%+v", c)
		g.Expect(observe(pod, capsule, c.hasRun)).To(Equal(pod.Status), "want nothing more to write: %+v", c)
	}
}
