package rules

import (
	"fmt"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/snapshot"
	"github.com/shakedown/shakedown/reports"
)

// unmodelledInput reports what the snapshot lacks, and what the twin could not reproduce.
func unmodelledInput(j *judge, entry reports.Entry) {
	switch gap := entry.Unmodelled; {
	case gap == nil:
	case gap.Kind != "":
		j.found.Add(finding.Draft{
			Code:    finding.Unmodelled,
			Object:  "Kind/" + gap.Kind,
			Message: fmt.Sprintf("the snapshot has no %s: %s", gap.Kind, gap.Reason),
			Fix:     fmt.Sprintf(`add the %s objects to the input, or take it with "shakedown snapshot" and a role that may list them`, gap.Kind),
		})
	case gap.Object != "":
		j.found.Add(finding.Draft{
			Code:    finding.Unmodelled,
			Object:  gap.Object,
			Message: "the twin's API server refused it: " + gap.Reason,
			Fix:     "correct the object in the snapshot",
		})
	case gap.Workload != "":
		draft := about(j.Workload(gap.Workload), finding.Unmodelled, gap.Reason, "correct that, or check this workload by hand and waive the finding")
		draft.Cause += gap.Reason
		j.found.Add(draft)
	default:
		j.found.Add(finding.Draft{
			Code:    finding.Unmodelled,
			Object:  "Snapshot/partial",
			Cause:   gap.Reason,
			Message: "the input may be partial: " + gap.Reason,
			Fix: `take a whole snapshot with "shakedown snapshot --context NAME -o cluster.json.gz", or with "` + snapshot.KubectlCommand +
				`"; or judge what is there with --allow-partial`,
		})
	}
}
