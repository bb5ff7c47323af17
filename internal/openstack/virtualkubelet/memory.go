package virtualkubelet

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/openstack/zun"
)

const (
	// longestCreation is a little over the hour that Zun gives an init container. A capsule
	// whose compute service restarted under it would be Creating for ever.
	longestCreation = 75 * time.Minute
	// afterConflict is long because Zun says 409 when the project has no network, and keeps an unlabelled capsule each time.
	afterConflict = time.Hour
)

// An obstacle is why a pod does not run.
type obstacle struct{ reason, message string }

// memory is what neither Kubernetes nor Zun keeps of a pod. Losing it at a restart only moves a retry.
type memory struct {
	// ran is set before the API can show it.
	ran bool
	// obstacle is what the last attempt met, and notBefore the time of the next.
	obstacle  obstacle
	notBefore time.Time
	failures  int
	// capsule is the one seen last, since firstSeen. counted is true once its failure to start has been.
	capsule   string
	firstSeen time.Time
	counted   bool
	// warned is the last warning about what Zun ignores.
	warned string
}

// backOff doubles the wait with each failure, from one period to 64.
func (m *memory) backOff(cause obstacle, period time.Duration) {
	m.obstacle, m.notBefore = cause, time.Now().Add(period<<min(m.failures, 6))
	m.failures++
}

func (m *memory) hasRun(pod *corev1.Pod) bool { return m.ran || pod.Status.Phase == corev1.PodRunning }

// retryDue reports whether a capsule that never started should make way for another. Failing
// its pod instead would have a controller make pods as fast as Zun can refuse them.
func (m *memory) retryDue(pod *corev1.Pod, capsule *zun.Capsule, period time.Duration) bool {
	if m.capsule != capsule.UUID {
		m.capsule, m.firstSeen, m.counted = capsule.UUID, time.Now(), false
	}
	stuck := capsule.Status == zun.Creating && time.Since(m.firstSeen) > longestCreation
	if !stuck && !capsule.Broken() || m.hasRun(pod) {
		return false
	}
	if !m.counted {
		m.counted, m.failures = true, max(m.failures, 2) // its reason stays on show for a few periods
		m.backOff(obstacle{reasonError, cmp.Or(capsule.Reason, "the capsule never started")}, period)
	}
	return time.Now().After(m.notBefore)
}
