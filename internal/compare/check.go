package compare

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/shakedown/shakedown/reports"
)

func check(before, after reports.Report) error {
	if err := checkOne(before); err != nil {
		return fmt.Errorf("BEFORE: %w", err)
	}
	if err := checkOne(after); err != nil {
		return fmt.Errorf("AFTER: %w", err)
	}
	if first, second := describe(before), describe(after); first != second {
		return fmt.Errorf("BEFORE is %s and AFTER is %s: compare two runs, or two rehearsals of the same kind", first, second)
	}
	return nil
}

func describe(report reports.Report) string {
	if report.Rehearsal == nil {
		return "a run"
	}
	return fmt.Sprintf("a rehearsal of %q", report.Rehearsal.Drill)
}

// checkOne refuses what no release writes, where a guess could hide a failure.
func checkOne(report reports.Report) error {
	verdicts := []reports.Verdict{reports.Pass, reports.Fail, reports.Inconclusive}
	switch {
	case report.Verdict == "":
		return errors.New("not a report: it has no verdict")
	case !slices.Contains(verdicts, report.Verdict):
		return fmt.Errorf("unknown verdict %q", report.Verdict)
	case report.Rehearsal == nil && len(report.Findings) > 0:
		return errors.New(`it has findings, and no "rehearsal" that says what was simulated`)
	case report.Rehearsal != nil && len(report.Specs) > 0:
		return errors.New("it is a rehearsal, and has specs")
	}
	var names []string
	for _, spec := range report.Specs {
		if spec.Verdict != reports.Skipped && !slices.Contains(verdicts, spec.Verdict) {
			return fmt.Errorf("%s has the unknown verdict %q", spec.ID, spec.Verdict)
		}
		names = append(names, spec.ID)
	}
	for _, slo := range report.SLOs {
		if slo.Verdict != "" && !slices.Contains(verdicts, slo.Verdict) {
			return fmt.Errorf("%s has the unknown verdict %q", sloName(slo), slo.Verdict)
		}
		names = append(names, sloName(slo))
	}
	for _, each := range report.Findings {
		names = append(names, findingName(each))
	}
	seen := sets.New[string]()
	for _, name := range names {
		if seen.Has(name) {
			return fmt.Errorf("%q is in it twice", name)
		}
		seen.Insert(name)
	}
	return nil
}
