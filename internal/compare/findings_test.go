package compare_test

import (
	"testing"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/reports"
)

func found(code finding.Code, caused ...reports.Finding) reports.Finding {
	return reports.Finding{Code: string(code), Severity: code.Severity(), Object: "app", Node: "a", Particulars: &reports.Particulars{Seen: 1, Caused: caused}}
}

func waived(f reports.Finding) reports.Finding {
	f.Particulars = &reports.Particulars{Caused: f.Caused, Waiver: &reports.Waiver{Expires: "2999-01-01"}}
	return f
}

var stall, lost, outage, unknown = found(finding.DrainStalls), found(finding.NeverReturns), found(finding.Outage), found(finding.Unmodelled)

func TestAFindingCountsByItsSeverityIfItIsNew(t *testing.T) {
	expect(t, rehearsal(), rehearsal(stall), fail, "regression drain-stalls app: a new blocker")
	expect(t, rehearsal(), rehearsal(unknown), inconclusive, "inconclusive unmodelled app: a new unknown")
	expect(t, rehearsal(), rehearsal(outage), pass, "note outage app: a new risk")
	expect(t, rehearsal(stall), rehearsal(), pass, "fixed drain-stalls app")
	expect(t, rehearsal(stall), rehearsal(unknown), inconclusive, "note drain-stalls app: .*may not have been simulated", "inconclusive unmodelled app")

	elsewhere, other, worse, odd := stall, stall, outage, outage
	elsewhere.Node, elsewhere.Particulars, other.Object, worse.Severity, odd.Severity = "b", nil, "other", finding.Blocker, "grave"
	expect(t, rehearsal(stall, unknown), rehearsal(elsewhere, unknown), pass, "unchanged drain-stalls app", "unchanged unmodelled app")
	expect(t, rehearsal(stall), rehearsal(other), fail, "fixed drain-stalls app", "regression drain-stalls other")
	expect(t, rehearsal(outage), rehearsal(worse), fail, "regression outage app: went from risk to blocker")
	expect(t, rehearsal(), rehearsal(odd), inconclusive, "inconclusive outage app")

	strict := func(r *reports.Report) { r.Rehearsal.FailOn = finding.Risk }
	expect(t, rehearsal(), edited(rehearsal(outage), strict), fail, "regression outage app")
	expect(t, edited(rehearsal(), strict), rehearsal(outage), fail, "regression outage app")
	expect(t, rehearsal(outage), edited(rehearsal(outage), strict), pass, "unchanged outage app")
	expect(t, rehearsal(worse), edited(rehearsal(outage), strict), pass, "note outage app: went from blocker to risk")
}

func TestWaivers(t *testing.T) {
	expect(t, rehearsal(), rehearsal(waived(stall)), pass, "note drain-stalls app: a new blocker, waived through 2999-01-01")
	expect(t, rehearsal(stall), rehearsal(waived(stall)), pass, "unchanged drain-stalls app: .*waived")
	expect(t, rehearsal(waived(stall)), rehearsal(stall), fail, "regression drain-stalls app: the blocker is no longer waived")
}

func TestWhatForcingCausedIsNeverARegressionByItself(t *testing.T) {
	forced := found(finding.DrainStalls, lost)
	expect(t, rehearsal(), rehearsal(forced), fail, "regression drain-stalls app", "note never-returns app: a new blocker, from forcing past drain-stalls app")
	expect(t, rehearsal(stall), rehearsal(forced), inconclusive, "unchanged drain-stalls app", "inconclusive never-returns app")
	expect(t, rehearsal(forced), rehearsal(forced), pass, "unchanged drain-stalls app", "unchanged never-returns app")
	expect(t, rehearsal(forced), rehearsal(lost), inconclusive, "fixed drain-stalls app", "inconclusive never-returns app: .*now stands alone")
	expect(t, rehearsal(stall), rehearsal(forced, lost), fail, "unchanged drain-stalls app", "regression never-returns app")
}

func TestARehearsalThatSimulatedLessFixesNothing(t *testing.T) {
	const notSimulated = "note drain-stalls app: .*may not have been simulated"
	cut := func(r *reports.Report) { r.Rehearsal.Repeats = 0 }
	expect(t, rehearsal(stall), edited(rehearsal(), cut), inconclusive, "inconclusive : AFTER finished no simulation", notSimulated)
	expect(t, edited(rehearsal(), cut), rehearsal(stall), inconclusive, "inconclusive : nothing to compare with", "inconclusive drain-stalls app")

	fewer := edited(rehearsal(), func(r *reports.Report) { r.Rehearsal.Steps = []string{"b"} })
	narrowed := edited(fewer, func(r *reports.Report) { r.Inputs = []reports.Input{{Flag: "--nodes", Value: "pool=b"}} })
	expect(t, rehearsal(stall), narrowed, inconclusive, "inconclusive : AFTER left out what BEFORE simulated: a$", notSimulated)
	partial := edited(rehearsal(), func(r *reports.Report) { r.Inputs = []reports.Input{{Flag: "--allow-partial", Value: "true"}} })
	expect(t, rehearsal(stall), partial, pass, notSimulated)
	// With no flag to narrow it, the node has left the cluster.
	expect(t, rehearsal(stall), fewer, pass, "fixed drain-stalls app")
}
