package twin

import (
	"os"
	"regexp"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/controlplane/binaries"
)

var panicLine = regexp.MustCompile(`(?m)^panic: .*`)

// SchedulerPanic returns the scheduler's panic, if that is what ended the twin, and the pods that were waiting for it.
func (t *Twin) SchedulerPanic() (message string, waiting []*corev1.Pod) {
	if t.life.Err() == nil {
		return "", nil
	}
	log, _ := os.ReadFile(t.plane.LogPath(binaries.Scheduler)) // with no log, its death is reported as any other
	for _, pod := range t.unsettled.sorted() {
		if t.GroupOf(pod) != nil && !bound(pod) && schedulerSaid(pod) == "" {
			waiting = append(waiting, pod)
		}
	}
	return string(panicLine.Find(log)), waiting
}
