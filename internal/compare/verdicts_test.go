package compare_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/compare"
	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/reports"
)

func withSpec(verdict reports.Verdict) reports.Report {
	return run(reports.Spec{ID: "x", Verdict: verdict})
}

func TestEveryPairOfVerdicts(t *testing.T) {
	const added, unknown = "note : passed after, with no verdict before: x", "inconclusive x: .*so the failure may be new"
	afters := []reports.Verdict{pass, fail, inconclusive, skipped, absent}
	for before, wants := range map[reports.Verdict][]string{
		pass: {
			"", "regression x", "inconclusive x", "inconclusive x: passed before, skipped after", "inconclusive x: passed before, not checked after",
		},
		fail:         {"fixed x", "unchanged x", "inconclusive x", "note x", "note x"},
		inconclusive: {added, unknown, "inconclusive x", "", ""},
		skipped:      {added, unknown, "inconclusive x", "", ""},
		absent:       {added, unknown, "inconclusive x", "", ""},
	} {
		for i, want := range wants {
			t.Run(string(before+" to "+afters[i]), func(t *testing.T) {
				if want == "" {
					expect(t, withSpec(before), withSpec(afters[i]), pass)
					return
				}
				verdict := map[byte]reports.Verdict{'r': fail, 'i': inconclusive, 'f': pass, 'u': pass, 'n': pass}[want[0]]
				expect(t, withSpec(before), withSpec(afters[i]), verdict, want)
			})
		}
	}
}

func TestASpecThatFailsInAnotherWayShowsBothReasons(t *testing.T) {
	failing := func(reason string) reports.Report { return run(reports.Spec{ID: "x", Verdict: fail, Reason: reason}) }
	expect(t, failing("late"), failing("lost"), pass, `unchanged x: failed in both \| before: late \| after: lost$`)
}

func TestAnAfterThatWentWrongIsNoPass(t *testing.T) {
	for want, edit := range map[string]func(*reports.Report){
		"was interrupted":             func(r *reports.Report) { r.Interrupted = true },
		"had a problem: etcd died$":   func(r *reports.Report) { r.Problems = []string{"etcd died\nits log ends:\npanic"} },
		"left something behind: node": func(r *reports.Report) { r.Leftovers = []string{"node"} },
	} {
		expect(t, run(), edited(run(), edit), inconclusive, "inconclusive : AFTER "+want)
		expect(t, rehearsal(), edited(rehearsal(), edit), inconclusive, "inconclusive : AFTER "+want)
		expect(t, withSpec(pass), edited(withSpec(fail), edit), fail, "inconclusive : AFTER "+want, "regression x")
		expect(t, edited(run(), edit), run(), pass)
		NewWithT(t).Expect(compared(t, edited(run(), edit), run()).Warnings).To(ConsistOf(MatchRegexp("BEFORE " + want)))
	}
	for _, whole := range []reports.Report{run(), rehearsal()} {
		killed, unexplained := whole, whole
		killed.Verdict, unexplained.Verdict = inconclusive, fail
		expect(t, whole, killed, inconclusive, "inconclusive : AFTER has not come to its end")
		expect(t, whole, unexplained, inconclusive, "inconclusive : AFTER failed, and its report does not say why")
	}
}

func TestNothingInCommonIsNoPass(t *testing.T) {
	before := edited(run(), func(r *reports.Report) { r.Specs[0].Verdict = skipped })
	expect(t, before, run(), inconclusive, "inconclusive : nothing to compare", "note : passed after")
}

func TestSLOVerdicts(t *testing.T) {
	limited := func(verdict reports.Verdict, limit reports.Seconds) reports.Report {
		return edited(run(), func(r *reports.Report) {
			r.Verdict, r.SLOs = verdict, []reports.SLO{{Name: "startup", Verdict: verdict, Quantiles: []reports.Quantile{{Name: "p99", LimitSeconds: &limit}}}}
		})
	}
	expect(t, limited(pass, 1), limited(fail, 1), fail, "regression slo/startup")
	expect(t, limited(pass, 1), limited(inconclusive, 1), inconclusive, "inconclusive slo/startup")
	expect(t, limited(pass, 1), run(), inconclusive, "inconclusive slo/startup: passed before, not checked after")
	expect(t, run(), limited(fail, 1), inconclusive, "inconclusive slo/startup: .*may be new")
	expect(t, limited(fail, 1), limited(pass, 1), pass, "fixed slo/startup")
	expect(t, limited(fail, 1), limited(pass, 9), pass, "note slo/startup: .*with other limits")
	NewWithT(t).Expect(compared(t, limited(pass, 1), limited(pass, 9)).Warnings).To(ConsistOf("the limits of slo/startup differ"))
}

func TestWarnings(t *testing.T) {
	g, noon := NewWithT(t), time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	before := edited(run(), func(r *reports.Report) {
		r.StartedAt, r.Cluster.ID, r.OpenStack = noon, "one", &reports.OpenStack{Cloud: "east"}
		r.Inputs = []reports.Input{{Flag: "--config", Value: "sha256:1"}, {Flag: "--timing", Value: "default"}}
	})
	after := edited(before, func(r *reports.Report) { r.StartedAt = noon.Add(time.Hour) })
	for want, edit := range map[string]func(*reports.Report){
		"the cluster differs: kind before, existing after": func(r *reports.Report) { r.Cluster.Type = "existing" },
		"the cluster's ID differs: one before, two after":  func(r *reports.Report) { r.Cluster.ID = "two" },
		"OpenStack differs": func(r *reports.Report) { r.OpenStack = &reports.OpenStack{StandIn: true} },
		"shakedown's version differs: v1 before, v2 after":     func(r *reports.Report) { r.Tool = "v2" },
		`--config differs: "sha256:1" before, not given after`: func(r *reports.Report) { r.Inputs = r.Inputs[1:] },
		`--config differs: "sha256:1" before, "sha256:1" "more"`: func(r *reports.Report) {
			r.Inputs = append(r.Inputs, reports.Input{Flag: "--config", Value: "more"})
		},
		"is this one report twice?": func(r *reports.Report) { r.StartedAt = noon },
		"the wrong way round":       func(r *reports.Report) { r.StartedAt = noon.Add(-time.Hour) },
		"--timing differs: default before, fast after": func(r *reports.Report) {
			r.Cluster.Timing.Profile, r.Inputs = "fast", r.Inputs[:1]
		},
	} {
		comparison := compared(t, before, edited(after, edit))
		g.Expect(comparison.Warnings).To(ConsistOf(ContainSubstring(want)))
		g.Expect(comparison.Verdict).To(Equal(pass))
	}
	upgraded := edited(after, func(r *reports.Report) { r.Cluster.Version, r.StartedAt = "v1.34.3-eks-1", noon.Add(-time.Hour) })
	g.Expect(compared(t, before, upgraded).Warnings).To(BeEmpty())

	other := edited(rehearsal(), func(r *reports.Report) {
		r.Rehearsal.Nodes, r.Rehearsal.Pods, r.Rehearsal.Steps, r.Rehearsal.FailOn = 3, 99, []string{"b", "c", "d"}, finding.Risk
	})
	g.Expect(compared(t, rehearsal(), other).Warnings).To(ConsistOf(
		"the cluster's number of nodes differs: 2 before, 3 after", HaveSuffix("only before: a; only after: c, d"), HavePrefix("--fail-on differs")))
}

func TestWhatCannotBeComparedIsRefused(t *testing.T) {
	for want, pair := range map[string][2]reports.Report{
		`BEFORE is a rehearsal of "upgrade" and AFTER is a run`: {rehearsal(), run()},
		`AFTER is a rehearsal of "zone-loss"`: {
			rehearsal(), edited(rehearsal(), func(r *reports.Report) { r.Rehearsal.Drill = "zone-loss" }),
		},
		"BEFORE: not a report":                    {{}, run()},
		`AFTER: unknown verdict "skipped"`:        {run(), {Verdict: skipped}},
		`AFTER: x has the unknown verdict "FAIL"`: {run(), withSpec("FAIL")},
		`AFTER: slo/x has the unknown verdict`: {
			run(), edited(run(), func(r *reports.Report) { r.SLOs = []reports.SLO{{Name: "x", Verdict: "bad"}} }),
		},
		`AFTER: "steady" is in it twice`:           {run(), run(reports.Spec{ID: "steady", Verdict: fail})},
		`AFTER: "drain-stalls app" is in it twice`: {rehearsal(), rehearsal(stall, stall)},
		"AFTER: it has findings":                   {run(), edited(rehearsal(stall), func(r *reports.Report) { r.Rehearsal = nil })},
		"AFTER: it is a rehearsal, and has specs":  {rehearsal(), edited(rehearsal(), func(r *reports.Report) { r.Specs = run().Specs })},
	} {
		_, err := compare.Reports(pair[0], pair[1], compare.DefaultThresholds)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestTheGravestChangeComesLast(t *testing.T) {
	before := run(reports.Spec{ID: "a", Verdict: pass}, reports.Spec{ID: "b", Verdict: fail})
	after := run(reports.Spec{ID: "a", Verdict: fail}, reports.Spec{ID: "b", Verdict: pass})
	NewWithT(t).Expect(compared(t, before, after).Changes).To(HaveExactElements(HaveField("Kind", compare.Fixed), HaveField("Kind", compare.Regression)))
}

func TestNodesThatAreLostOrBreakAreNoPass(t *testing.T) {
	notReady := func(nodes ...string) reports.Report {
		return edited(withSpec(reports.Pass), func(report *reports.Report) { report.Visit = &reports.Visit{NotReady: nodes} })
	}
	expect(t, notReady("a"), notReady("b", "c"), reports.Inconclusive, "inconclusive : not Ready after, and not so before: b, c$")
	expect(t, notReady("a", "b"), notReady("b", "c"), reports.Inconclusive, "inconclusive : not Ready after, and not so before: c$")
	expect(t, notReady("a", "b"), notReady("b"), reports.Pass)
	booted := edited(notReady("a", "b"), func(report *reports.Report) { report.Visit.Unsteady = []string{"b"} })
	expect(t, booted, notReady("a", "b"), reports.Inconclusive, "inconclusive : not Ready after, and not so before: b$")

	faulty := func(nodes string) reports.Report {
		return run(reports.Spec{ID: "node/sweep", Verdict: reports.Fail, Reason: "got faults on " + nodes})
	}
	expect(t, faulty("a"), faulty("a, b"), reports.Inconclusive, "inconclusive node/sweep: failed in both, but not on the same nodes")
}
