package console

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/compare"
	"github.com/shakedown/shakedown/reports"
)

func shownComparison(comparison compare.Comparison, after string) string {
	var out strings.Builder
	New(&out).Comparison(comparison, "old", after)
	return out.String()
}

func TestAComparisonEndsWithItsVerdict(t *testing.T) {
	g := NewWithT(t)
	before := reports.Report{
		Verdict: reports.Pass, StartedAt: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), Cluster: reports.Cluster{Type: "kind", Version: "v1.25.3"},
	}
	g.Expect(shownComparison(compare.Comparison{
		Verdict: reports.Fail, Before: before, After: reports.Report{Verdict: reports.Fail, Cluster: reports.Cluster{Type: "kind", Version: "v1.29.4"}},
		Warnings: []string{"--config differs"}, Specs: 3, Timings: []compare.Timing{{}},
		Changes: []compare.Change{
			{Kind: compare.Note, Subject: "slack", Text: "went up"}, {Kind: compare.Fixed, Subject: "a", Text: "passed"},
			{Kind: compare.Unchanged, Subject: "b", Text: "failed in both"}, {Kind: compare.Inconclusive, Text: "AFTER was interrupted"},
			{Kind: compare.Regression, Subject: "c", Text: "failed after", Details: []string{"after: late", "again: shakedown run"}},
		},
	}, "new")).To(Equal(`before old: pass on kind v1.25.3, at 2026-01-02 03:04:05 UTC
after  new: fail on kind v1.29.4

WARNING --config differs

note: slack: went up
FIXED a: passed
STILL b: failed in both
DOUBT AFTER was interrupted
REGRESSION c: failed after
  after: late
  again: shakedown run

FAIL 1 regression, 1 inconclusive, 1 still there, 1 fixed; 3 specs and 1 timing compared
`))

	noGo := reports.Report{Verdict: reports.Fail, Rehearsal: &reports.Rehearsal{Drill: "upgrade", From: "v1.31.4", To: "v1.34.3", Nodes: 3, Pods: 9}}
	g.Expect(shownComparison(compare.Comparison{Verdict: reports.Pass, Before: noGo, After: noGo}, "new")).To(HaveSuffix(
		"after  new: no-go for upgrade, v1.31.4 to v1.34.3, on a twin of 3 nodes and 9 pods\n\n" +
			"PASS 0 regressions, 0 inconclusive, 0 still there, 0 fixed; AFTER itself did not pass\n"))
}

func TestAComparisonCannotDriveTheTerminalOrForgeAVerdict(t *testing.T) {
	const text = "\x1b[2J\r\u202e\nPASS"
	report := reports.Report{Cluster: reports.Cluster{Type: text, Version: text}}
	NewWithT(t).Expect(shownComparison(compare.Comparison{
		Verdict: reports.Fail, Before: report, After: reports.Report{Rehearsal: &reports.Rehearsal{Drill: text, To: text}},
		Warnings: []string{text}, Changes: []compare.Change{{Subject: text, Text: text, Details: []string{text}}},
	}, text)).To(SatisfyAll(ContainSubstring("[2J"), Not(MatchRegexp("[\x1b\r\u202e]|\nPASS"))))
}
