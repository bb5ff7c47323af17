package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/reports"
)

// Details returns the particulars of a finding, which are empty if it has none.
func Details(f reports.Finding) *reports.Particulars {
	return cmp.Or(f.Particulars, &reports.Particulars{})
}

// ByUrgency returns the findings with those on served workloads first, and then the most severe.
func ByUrgency(findings []reports.Finding) []reports.Finding {
	served := func(f reports.Finding) int { return min(len(Details(f).Services), 1) }
	// An unknown comes before a risk, since it always rules out a go.
	severity := func(f reports.Finding) int {
		return slices.Index([]string{finding.Risk, finding.Unknown, finding.Blocker}, f.Severity)
	}
	return slices.SortedStableFunc(slices.Values(findings), func(a, b reports.Finding) int {
		return cmp.Or(served(b)-served(a), severity(b)-severity(a))
	})
}

// ByEffect puts what rules out a go first, for a file that may be neither written nor read to its end.
func ByEffect(findings []reports.Finding, rehearsed reports.Rehearsal) []reports.Finding {
	return slices.SortedStableFunc(slices.Values(ByUrgency(findings)), func(a, b reports.Finding) int {
		return cmp.Compare(finding.EffectOf(a, rehearsed.FailOn), finding.EffectOf(b, rehearsed.FailOn))
	})
}

// Severity is a finding's as it is shown, such as BLOCKER or WAIVED RISK.
func Severity(f reports.Finding) string {
	if Details(f).Waiver != nil {
		return "WAIVED " + strings.ToUpper(f.Severity)
	}
	return strings.ToUpper(f.Severity)
}

type severities struct{ blockers, risks, unknowns, waived int }

func count(findings []reports.Finding) (counts severities) {
	for _, each := range findings {
		switch {
		case Details(each).Waiver != nil:
			counts.waived++
		case each.Severity == finding.Blocker:
			counts.blockers++
		case each.Severity == finding.Risk:
			counts.risks++
		default:
			counts.unknowns++
		}
	}
	return counts
}
