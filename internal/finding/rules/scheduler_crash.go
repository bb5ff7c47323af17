package rules

import (
	"fmt"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/output/prose"
	"github.com/shakedown/shakedown/reports"
)

// schedulerCrash reports a scheduler that panicked, and the workloads whose pods it had yet to answer.
func schedulerCrash(j *judge, entry reports.Entry) {
	if !did(entry, reports.SchedulerCrashed) {
		return
	}
	var owners []string
	for _, pod := range j.Pods(entry.Action.Pods...) {
		owners = finding.Union(owners, pod.Workload.Owner)
	}
	draft := finding.Draft{
		Code:    finding.NeverReturns,
		Object:  "ControlPlane/kube-system",
		Cause:   "crash",
		Message: fmt.Sprintf("the scheduler of %s crashes, and then no pod is placed: %s", j.Release, entry.Action.Detail),
		Fix:     "choose a release of Kubernetes that does not have this bug; the scheduler's log has the stack",
	}
	if len(owners) == 1 {
		draft.Object = owners[0]
	} else if len(owners) > 1 {
		draft.Message += "; it had yet to answer the pods of " + prose.First(5, owners)
	}
	j.found.Add(draft)
}
