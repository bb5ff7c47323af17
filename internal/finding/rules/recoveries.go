package rules

import (
	"github.com/shakedown/shakedown/reports"
)

// recoveries lists what each loss took, and what returned with no help.
func recoveries(j *judge, entry reports.Entry) {
	if !did(entry, reports.Fence) || j.Loss == nil {
		return
	}
	for _, affected := range j.Loss.Affected {
		if affected.Workload.Kind != reports.Daemon && !affected.Workload.Unmodelled {
			j.recoveries = append(j.recoveries, affected.Recovery)
		}
	}
}
