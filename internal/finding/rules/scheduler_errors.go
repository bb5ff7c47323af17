package rules

import (
	"fmt"
	"slices"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/reports"
)

// schedulerErrors notes the workloads that the scheduler fails on. The rules on Pending pods report what follows.
func schedulerErrors(j *judge, entry reports.Entry) {
	if entry.Pod == nil || entry.Pod.SchedulerError == "" {
		return
	}
	for _, pod := range j.Pods(entry.Pod.UID) {
		j.schedulerFailsOn = finding.Union(j.schedulerFailsOn, pod.Workload.Owner)
	}
}

// blameRelease says so in each finding on a workload that the target's scheduler fails on, and the present one's does not.
func blameRelease(findings []reports.Finding, target, control *judge) {
	for i := range findings {
		f := &findings[i]
		regressed := slices.Contains(target.schedulerFailsOn, f.Object) && !slices.Contains(control.schedulerFailsOn, f.Object)
		if regressed && f.Severity == finding.Blocker {
			f.Message += fmt.Sprintf("; the error is new in %s, since the scheduler of %s does not have it", target.Release, control.Release)
		}
		blameRelease(f.Caused, target, control)
	}
}
