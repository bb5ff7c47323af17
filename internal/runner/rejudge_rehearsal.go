package runner

import (
	"fmt"

	"github.com/shakedown/shakedown/internal/finding/rules"
	"github.com/shakedown/shakedown/internal/output"
	"github.com/shakedown/shakedown/reports"
)

// applyRules replaces a saved rehearsal's findings with those of its history.
// One that ended with no entry in its history, as all did in the first release, keeps those that it stored.
func applyRules(report *reports.Report, saved output.Saved) error {
	counted := report.Rehearsal.Entries
	if counted == 0 && !report.Unfinished {
		return nil
	}
	result, err := rules.Apply(saved.ScanHistory)
	if err != nil && !output.KilledWithinALine(*report, err) {
		return err
	}
	if counted != 0 && result.Entries != counted {
		return fmt.Errorf("history.jsonl has %d entries, and the report counts %d: it is cut short, or of another rehearsal", result.Entries, counted)
	}
	if result.Entries > 0 {
		result.Fill(report)
	}
	return nil
}
