package judge

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/reports"
)

// Crowding returns how other people's pods took the room of a spec's, or "". On nodes that the spec
// filled itself, only a preemption shows that.
func Crowding(history reports.History, filled bool) string {
	for _, entry := range history {
		switch pod := entry.Pod; {
		case pod == nil:
		case pod.Disruption == corev1.PodReasonPreemptionByScheduler:
			return pod.Name + " was preempted by someone else's pod"
		case !filled && lacksRoom(pod.Unschedulable):
			return pod.Name + " found no room beside other people's pods"
		}
	}
	return ""
}

func lacksRoom(reason string) bool {
	return strings.Contains(reason, "Insufficient cpu") || strings.Contains(reason, "Insufficient memory") || strings.Contains(reason, "Too many pods")
}
