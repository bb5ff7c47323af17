package rules

import (
	"slices"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/reports"
)

// dryRunRefusals reports a removed pod whose replacement the real cluster would refuse, and a workload on which it gave no answer.
func dryRunRefusals() rule {
	refusals := map[string]string{}
	return func(j *judge, entry reports.Entry) {
		switch {
		case entry.DryRun != nil && entry.DryRun.Refused:
			refusals[entry.DryRun.Controller] = entry.DryRun.Message
		case entry.DryRun != nil:
			reportUnansweredDryRun(j, entry.DryRun)
		case entry.Steady != nil:
			for _, pod := range j.Moves.Removed {
				refusal, refused := refusals[pod.Demands.Controller]
				lostWithNode := j.Loss != nil && pod.Workload.Kind.StaysOnNode()
				if !refused || lostWithNode {
					continue
				}
				// The refusal is certain whatever the twin makes of the workload, so j.report must not drop it.
				message := "your cluster refused a dry run of its replacement pod: " + refusal
				fix := "change the pod template so that it is admitted, or exempt the workload from the policy"
				j.found.Add(about(pod.Workload, finding.NeverReturns, message, fix, pod.Node))
			}
		}
	}
}

func reportUnansweredDryRun(j *judge, dryRun *reports.DryRun) {
	message := "a dry run could not show whether its replacement pod is admitted: " + dryRun.Message
	fix := "correct that (docs/dry-run-role.yaml grants the permission), or check this workload by hand and waive the finding"
	for _, workload := range j.Workloads {
		if slices.Contains(workload.Members, dryRun.Controller) {
			draft := about(workload, finding.Unmodelled, message, fix)
			draft.Cause += "dry run"
			j.found.Add(draft)
		}
	}
}
