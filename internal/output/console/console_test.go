package console

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/compare"
	"github.com/shakedown/shakedown/reports"
)

func TestAFailureIsPlainLinesThatCannotDriveTheTerminal(t *testing.T) {
	var out strings.Builder
	c := New(&out)
	c.Begin(1, "a/b")
	c.Result(reports.Spec{ID: "a/b", Verdict: reports.Fail, Reason: "want \x1b[2Jone", Detail: "worker-a  web\rPASS", Again: "shakedown run"})
	NewWithT(t).Expect(out.String()).To(Equal("FAIL a/b: want \ufffd[2Jone\n  worker-a  web\ufffdPASS\n  again: shakedown run\n"))
}

func TestATerminalHasItsStatusErasedBeforeEachLine(t *testing.T) {
	var out strings.Builder
	c := New(&out)
	c.width = func() int { return 13 }
	c.Begin(1, "a/long-name")
	c.Idle(1)
	NewWithT(t).Expect(out.String()).To(MatchRegexp(`^( +\d+s a/long\n\x1b\[1F\x1b\[J)+$`))
}

func TestOnlyACleanAndWholePassIsGreen(t *testing.T) {
	passed := reports.Report{Verdict: reports.Pass}
	left := reports.Report{Verdict: reports.Pass, Leftovers: []string{"a taint"}, Rehearsal: &reports.Rehearsal{}}
	shard := reports.Report{Verdict: reports.Pass, Shard: &reports.Shard{Index: 1, Count: 2}}
	var out strings.Builder
	c := New(&out)
	c.colour = true
	c.Summary(shard, "")
	c.Rehearsal(left, "")
	c.Comparison(compare.Comparison{Verdict: reports.Pass, After: reports.Report{Verdict: reports.Fail}}, "", "")
	NewWithT(t).Expect(out.String()).NotTo(ContainSubstring("[" + green + "m"))
	c.Summary(passed, "")
	NewWithT(t).Expect(out.String()).To(ContainSubstring("[" + green + "mPASS"))
}

func TestARiskIsRedWhereItRulesOutAGo(t *testing.T) {
	for failOn, colour := range map[string]string{"blocker": yellow, "risk": red} {
		var out strings.Builder
		c := New(&out)
		c.colour = true
		c.Rehearsal(reports.Report{Findings: []reports.Finding{{Severity: "risk"}}, Rehearsal: &reports.Rehearsal{FailOn: failOn}}, "")
		NewWithT(t).Expect(out.String()).To(ContainSubstring("[" + colour + "mRISK"))
	}
}

func TestAPassNamesTheNodesThatItDoesNotSpeakFor(t *testing.T) {
	var out strings.Builder
	New(&out).Summary(reports.Report{
		Verdict: reports.Pass, Visit: &reports.Visit{NotReady: []string{"a", "b"}}, Inputs: []reports.Input{{Flag: "--nodes", Value: "pool=a"}},
	}, "")
	NewWithT(t).Expect(out.String()).To(ContainSubstring("not Ready as the run began or ended: a, b\nNothing has checked the nodes of --nodes pool=a"))
}

func TestNothingPrintedIsACommandToACIRunner(t *testing.T) {
	const hostile = "::error::a\n  ::stop-commands::b\n\u00a0:::c\r::d ##[error]e ##vso[task.complete]"
	list := []string{hostile}
	spec := reports.Spec{
		ID: hostile, Verdict: reports.Fail, Reason: hostile, Detail: hostile, Again: hostile, Measurements: []reports.Measurement{{Name: hostile}},
	}
	run := reports.Report{
		Specs: []reports.Spec{spec}, Problems: list, Leftovers: list, SLOs: []reports.SLO{{Name: hostile, Reason: hostile, Samples: 1}},
		Cluster: reports.Cluster{Version: hostile}, Visit: &reports.Visit{Changes: list, Notes: list, NotReady: list},
	}
	var out strings.Builder
	c := New(&out)
	c.Say(hostile)
	c.Result(spec)
	c.Summary(run, hostile)
	c.Plan(Plan{Visit: *run.Visit, Specs: []PlannedSpec{{ID: hostile, Skip: hostile}}, Changes: list}, true)
	c.Comparison(compare.Comparison{Warnings: list, Changes: []compare.Change{{Subject: hostile, Text: hostile, Details: list}}}, hostile, hostile)
	c.Rehearsal(reports.Report{
		Findings:  []reports.Finding{{Object: hostile, Message: hostile, Fix: hostile}},
		Rehearsal: &reports.Rehearsal{Notes: list, Adjustments: list, Recoveries: []reports.Recovery{{Step: hostile, Object: hostile, Lost: 1}}},
	}, hostile)
	NewWithT(t).Expect(out.String()).To(SatisfyAll(ContainSubstring("stop-commands"), Not(MatchRegexp(`(?m)(^|\r)[\s\pZ]*::|##(vso)?\[`))))
}
