package compare_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/compare"
	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/reports"
)

const (
	pass         = reports.Pass
	fail         = reports.Fail
	skipped      = reports.Skipped
	inconclusive = reports.Inconclusive
	absent       = reports.Verdict("")
)

func read(seconds reports.Seconds) reports.Setting {
	return reports.Setting{Seconds: seconds, Source: reports.Read}
}

var defaults = reports.Timing{
	Profile: "default", LeaseRenewal: read(10), MonitorPeriod: read(5), GracePeriod: read(40), Toleration: read(300), TaintInterval: read(10),
	SchedulerBackoff: read(10), Slack: read(2), ProviderSync: read(5), OpenStackTimeout: read(30), OpenStackOperation: read(120),
}

// run has a spec that passed beside the given ones, so that there is something to compare.
func run(specs ...reports.Spec) reports.Report {
	report := reports.Report{Verdict: pass, Tool: "v1", Cluster: reports.Cluster{Type: "kind", Version: "v1.31.4", Timing: defaults}}
	for _, spec := range append(specs, reports.Spec{ID: "steady", Verdict: pass}) {
		if spec.Verdict != absent {
			report.Specs = append(report.Specs, spec)
		}
	}
	for _, verdict := range []reports.Verdict{inconclusive, fail} {
		if report.Count(verdict) > 0 {
			report.Verdict = verdict
		}
	}
	return report
}

func rehearsal(findings ...reports.Finding) reports.Report {
	return edited(reports.Report{
		Tool: "v1", Cluster: reports.Cluster{Type: "twin"}, Findings: findings,
		Rehearsal: &reports.Rehearsal{Drill: "upgrade", Nodes: 2, Steps: []string{"a", "b"}, Repeats: 1, FailOn: finding.Blocker},
	}, func(*reports.Report) {})
}

// edited changes a copy, and judges a rehearsal again.
func edited(report reports.Report, edit func(*reports.Report)) reports.Report {
	if report.Rehearsal != nil {
		report.Rehearsal = new(*report.Rehearsal)
	}
	if edit(&report); report.Rehearsal != nil {
		report.Verdict = finding.Verdict(report)
	}
	return report
}

func compared(t *testing.T, before, after reports.Report) compare.Comparison {
	t.Helper()
	comparison, err := compare.Reports(before, after, compare.DefaultThresholds)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return comparison
}

// expect wants the verdict, and exactly one change for each pattern. A change reads "kind subject: text".
func expect(t *testing.T, before, after reports.Report, verdict reports.Verdict, patterns ...string) {
	t.Helper()
	comparison := compared(t, before, after)
	var got []string
	for _, change := range comparison.Changes {
		kind := []string{"note", "fixed", "unchanged", "inconclusive", "regression"}[change.Kind]
		got = append(got, strings.Join(append([]string{fmt.Sprintf("%s %s: %s", kind, change.Subject, change.Text)}, change.Details...), " | "))
	}
	var want []OmegaMatcher
	for _, pattern := range patterns {
		want = append(want, MatchRegexp("^"+pattern))
	}
	NewWithT(t).Expect(got).To(ConsistOf(want))
	NewWithT(t).Expect(comparison.Verdict).To(Equal(verdict))
}
