package virtualkubelet

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/openstack/zun"
)

func TestOnlyACapsuleThatNeverRanIsReplaced(t *testing.T) {
	g, pending, running := NewWithT(t), &corev1.Pod{}, &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodRunning}}
	due := func(pod *corev1.Pod, status string, age time.Duration) bool {
		m := &memory{capsule: "one", firstSeen: time.Now().Add(-age), counted: true}
		return m.retryDue(pod, &zun.Capsule{UUID: "one", Status: status}, time.Second)
	}
	g.Expect(due(pending, zun.Error, 0)).To(BeTrue())
	g.Expect(due(pending, zun.Creating, 2*time.Hour)).To(BeTrue())
	g.Expect(due(pending, zun.Creating, time.Hour)).To(BeFalse())
	g.Expect(due(running, zun.Error, 0)).To(BeFalse())
	g.Expect(new(memory).retryDue(pending, &zun.Capsule{UUID: "one", Status: zun.Error}, time.Hour)).To(BeFalse(), "want a wait first")
}
