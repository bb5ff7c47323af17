package rules

import (
	"fmt"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/reports"
)

// needsFencing reports a workload whose replicas return from a loss only once a person has stepped in.
func needsFencing(j *judge, entry reports.Entry) {
	if !did(entry, reports.End) || j.Loss == nil {
		return
	}
	const fix = "once the machine is known to be off, taint its node node.kubernetes.io/out-of-service=nodeshutdown:NoExecute or delete it; " +
		"a remediation controller can do that for you"
	for _, affected := range j.Loss.Affected {
		if affected.WaitedFor != "" && affected.Back() > affected.Returned {
			message := fmt.Sprintf("with %s lost, %s; it returns only once the node is fenced", j.Loss.Name, affected.WaitedFor)
			j.report(affected.Workload, finding.NeedsFencing, message, fix, affected.Nodes...)
		}
	}
}
