package compare

import (
	"slices"
	"strings"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/reports"
)

// checkAfter keeps an AFTER that went wrong as a whole from passing.
func (c *Comparison) checkAfter() {
	for _, text := range runProblems(c.After) {
		c.add(Inconclusive, "", "AFTER "+text)
	}
}

// runProblems is what went wrong outside any one spec or finding.
func runProblems(report reports.Report) (texts []string) {
	if report.Interrupted {
		texts = append(texts, "was interrupted")
	}
	for _, problem := range report.Problems {
		headline, _, _ := strings.Cut(problem, "\n")
		texts = append(texts, "had a problem: "+headline)
	}
	for _, leftover := range report.Leftovers {
		texts = append(texts, "left something behind: "+leftover)
	}
	switch {
	case len(texts) > 0:
	case report.Rehearsal != nil && !simulated(report):
		texts = append(texts, "finished no simulation")
	case report.Verdict == reports.Inconclusive && !explained(report):
		texts = append(texts, "has not come to its end") // it was killed, or is going on
	case report.Verdict == reports.Fail && !explained(report):
		texts = append(texts, "failed, and its report does not say why")
	}
	return texts
}

// explained reports whether the content of a report bears out its verdict.
func explained(report reports.Report) bool {
	if report.Rehearsal != nil {
		return finding.Verdict(report) == report.Verdict
	}
	return report.Count(report.Verdict) > 0 || slices.ContainsFunc(report.SLOs, func(slo reports.SLO) bool { return slo.Verdict == report.Verdict })
}

func simulated(report reports.Report) bool {
	return report.Rehearsal.Repeats > 0 && len(report.Rehearsal.Steps) > 0
}
