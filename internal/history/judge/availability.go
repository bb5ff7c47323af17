package judge

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/shakedown/shakedown/reports"
)

// FewestReady returns the lowest number of a workload's pods that were Ready and not
// terminating, from the moment when all its replicas first were. It is 0 if they never were.
func FewestReady(history reports.History, namespace, workload string, replicas int) int {
	serving := map[types.UID]bool{}
	fewest, complete := 0, false
	for _, entry := range history {
		pod := entry.Pod
		if pod == nil || pod.Namespace != namespace || pod.Workload != workload {
			continue
		}
		delete(serving, pod.UID)
		if pod.Ready && !pod.Leaving() {
			serving[pod.UID] = true
		}
		if complete {
			fewest = min(fewest, len(serving))
		} else if len(serving) >= replicas {
			fewest, complete = len(serving), true
		}
	}
	return fewest
}
