package embedded

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/controlplane/binaries"
	"github.com/shakedown/shakedown/internal/controlplane/release"
	"github.com/shakedown/shakedown/internal/kube/objects"
)

func TestTheControlPlaneNodeIsMarkedAsByKubeadm(t *testing.T) {
	master := corev1.Taint{Key: objects.MasterRole, Effect: corev1.TaintEffectNoSchedule}
	controlPlane := corev1.Taint{Key: objects.ControlPlaneRole, Effect: corev1.TaintEffectNoSchedule}
	for version, want := range map[string]struct {
		taints      []corev1.Taint
		masterLabel bool
	}{
		"1.23.6": {[]corev1.Taint{master}, true},
		"1.24.3": {[]corev1.Taint{master, controlPlane}, false},
		"1.25.3": {[]corev1.Taint{controlPlane}, false},
	} {
		t.Run(version, func(t *testing.T) {
			g := NewWithT(t)
			parsed, err := release.Parse(version)
			g.Expect(err).NotTo(HaveOccurred())
			node := (&Cluster{programs: binaries.Set{Release: parsed}}).controlPlaneNode("c")

			g.Expect(node.Spec.Taints).To(ConsistOf(want.taints))
			g.Expect(node.Labels).To(HaveKey(objects.ControlPlaneRole))
			_, labelled := node.Labels[objects.MasterRole]
			g.Expect(labelled).To(Equal(want.masterLabel))
		})
	}
}
