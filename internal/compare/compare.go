// Package compare says what changed between two runs or two rehearsals. It reads nothing but their reports.
package compare

import (
	"cmp"
	"slices"

	"github.com/shakedown/shakedown/reports"
)

// A Comparison lists the differences between two reports, BEFORE and AFTER.
type Comparison struct {
	// Verdict is Fail if there is a regression, or else Inconclusive if a change is.
	Verdict       reports.Verdict
	Before, After reports.Report
	// Warnings say how the two differ in more than what is under test. They leave the verdict alone.
	Warnings []string
	// Changes are in the order of their kinds, the most severe last.
	Changes []Change
	// Specs counts those that passed or failed in both runs, and Timings are all that both measured.
	Specs   int
	Timings []Timing
}

// A Kind is what a change means for the verdict.
type Kind int

// The kinds, from the least severe. Unchanged is a failure or finding that both have. An Inconclusive change may hide a regression.
const (
	Note Kind = iota
	Fixed
	Unchanged
	Inconclusive
	Regression
)

// A Change is one reported difference.
type Change struct {
	Kind Kind
	// Subject is a spec, a timing, a setting or a finding, or empty for a report as a whole.
	Subject string
	Text    string
	// Details are further lines: reasons, a fix, a command to run.
	Details []string
}

// Reports compares two reports. An error means that they cannot be compared.
func Reports(before, after reports.Report, thresholds Thresholds) (Comparison, error) {
	if err := check(before, after); err != nil {
		return Comparison{}, err
	}
	c := Comparison{Before: before, After: after, Warnings: warnings(before, after)}
	c.compareSettings()
	c.checkAfter()
	if after.Rehearsal != nil {
		c.compareRehearsals()
	} else {
		c.compareSpecs()
		c.compareLimits()
		c.compareMeasurements(thresholds)
		c.compareQuantiles(thresholds)
	}
	slices.SortStableFunc(c.Changes, func(a, b Change) int { return cmp.Compare(a.Kind, b.Kind) })
	switch {
	case c.Count(Regression) > 0:
		c.Verdict = reports.Fail
	case c.Count(Inconclusive) > 0:
		c.Verdict = reports.Inconclusive
	default:
		c.Verdict = reports.Pass
	}
	return c, nil
}

// Count returns how many changes are of the kind.
func (c *Comparison) Count(kind Kind) int {
	count := 0
	for _, change := range c.Changes {
		if change.Kind == kind {
			count++
		}
	}
	return count
}

// add records a change, without the details that are empty.
func (c *Comparison) add(kind Kind, subject, text string, details ...string) {
	details = slices.DeleteFunc(slices.Clone(details), func(detail string) bool { return detail == "" })
	c.Changes = append(c.Changes, Change{kind, subject, text, details})
}
