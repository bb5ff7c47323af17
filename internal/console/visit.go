package console

import (
	"fmt"
	"strings"

	"github.com/shakedown/shakedown/reports"
)

// visit says what a run did to an existing cluster, and is empty for any other.
func visit(report reports.Report) string {
	if report.Visit == nil {
		return ""
	}
	var text strings.Builder
	var assumed []string
	for _, each := range timers(report.Cluster.Timing) {
		if each.Source == reports.Assumed {
			assumed = append(assumed, fmt.Sprint(each.name, " ", each.Seconds))
		}
	}
	if len(assumed) > 0 {
		fmt.Fprintf(&text, "assumed: %s\n", strings.Join(assumed, ", "))
	}
	if watched := report.Visit.Bystanders; len(watched.Nodes) > 0 {
		fmt.Fprintf(&text, "bystanders: watched %s on %s, %s\n", counted(watched.Pods, "pod"), strings.Join(watched.Nodes, ", "), watched.Checked)
	}
	if report.Visit.CleanedUp {
		fmt.Fprintf(&text, "nothing of the run is left in %q\n", report.Visit.Context)
	}
	return Plain(text.String())
}

// Cleanup prints the last words of a clean-up of a place.
func (c *Console) Cleanup(left []string, place string) {
	text := c.trouble(reports.Report{Leftovers: left})
	if len(left) == 0 {
		text = Plain("nothing is left to undo in "+place) + "\n"
	}
	c.update(text, func() {})
}
