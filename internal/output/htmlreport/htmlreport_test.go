package htmlreport_test

import (
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/compare"
	"github.com/shakedown/shakedown/internal/output"
	"github.com/shakedown/shakedown/internal/output/view"
	"github.com/shakedown/shakedown/reports"
)

func TestWhatEarlierReleasesWroteIsDrawn(t *testing.T) {
	samples, err := filepath.Glob("../../../reports/testdata/*/report.json")
	NewWithT(t).Expect(samples, err).NotTo(BeEmpty())
	for _, path := range samples {
		saved := output.Saved(filepath.Dir(path))
		t.Run(filepath.Base(string(saved)), func(t *testing.T) {
			g := NewWithT(t)
			report, err := saved.Report()
			g.Expect(err).NotTo(HaveOccurred())
			p := parse(g, render(g, report, saved.ScanHistory))
			g.Expect(p.texts("h1")).To(Equal([]string{view.Of(report).Word}))
			g.Expect(p.all(".spec")).To(HaveLen(len(report.Specs)))
			ran := slices.DeleteFunc(slices.Clone(report.Specs), func(spec reports.Spec) bool { return spec.Verdict == reports.Skipped || spec.Seconds == 0 })
			g.Expect(p.all(".timeline")).To(HaveLen(len(ran)))
			g.Expect(p.all(".card")).To(HaveLen(len(report.SLOs)))
			g.Expect(p.all(".finding")).To(HaveLen(len(report.Findings)))
			expectInert(g, p)
		})
	}
}

func TestOnlyACleanPassIsGreen(t *testing.T) {
	g := NewWithT(t)
	run := func(report reports.Report) string { return render(g, report, nil) }
	unchanged := func(after reports.Report) string {
		return renderComparison(g, compare.Comparison{Verdict: reports.Pass, After: after})
	}
	shard := reports.Report{Verdict: reports.Pass, Shard: &reports.Shard{Index: 1, Count: 2}}
	for name, c := range map[string]struct{ page, tone string }{
		"a pass":                 {run(reports.Report{Verdict: reports.Pass}), "good"},
		"a failure":              {run(reports.Report{Verdict: reports.Fail}), "bad"},
		"an unknown verdict":     {run(reports.Report{Verdict: "passed"}), "inconclusive"},
		"a pass with leftovers":  {run(reports.Report{Verdict: reports.Pass, Leftovers: []string{"a taint"}}), "caution"},
		"a shard's pass":         {run(shard), "caution"},
		"no worse than a pass":   {unchanged(reports.Report{Verdict: reports.Pass}), "good"},
		"no worse in one shard":  {unchanged(shard), "caution"},
		"no worse than a defeat": {unchanged(reports.Report{Verdict: reports.Fail}), "caution"},
	} {
		g.Expect(parse(g, c.page).all(".verdict")[0].attribute("class")).To(Equal("verdict "+c.tone), name)
	}
}

func TestARunLeadsWithWhatFailed(t *testing.T) {
	g := NewWithT(t)
	p := parse(g, render(g, mixedRun(), replay(lostNode())))
	g.Expect(p.texts("header .command")).To(Equal([]string{"shakedown run --focus node-down --seed 41"}))
	g.Expect(p.texts(".highlights li")).To(Equal([]string{"failure/node-down want web-1 evicted in time, got it late"}))
	g.Expect(p.all(".highlights a")[0].attribute("href")).To(Equal("#spec-failure-node-down"))
	g.Expect(p.badges(".spec summary")).To(Equal([]string{"bad FAIL", "inconclusive INCONCLUSIVE", "good PASS", "neutral SKIP"}))
	g.Expect(p.texts(".choices button")).To(Equal([]string{"fail 1 + 1 SLO", "inconclusive 1 + 1 SLO", "skip 1", "pass 1 + 1 SLO"}))
	g.Expect(p.texts("main h2")).To(Equal([]string{"Specs", "SLOs"}))
}

func TestSLOsAreDrawnAgainstTheirLimits(t *testing.T) {
	g, report := NewWithT(t), mixedRun()
	report.Specs = runOf(reports.Pass, nil).Specs
	p := parse(g, render(g, report, nil))
	g.Expect(p.texts("main h2")).To(Equal([]string{"SLOs", "Specs"}), "they alone failed")
	g.Expect(p.badges(".card")).To(Equal([]string{
		"bad FAIL", "bad over 2s", "inconclusive INCONCLUSIVE", "inconclusive limit 2s", "good PASS", "good limit 2s", "neutral NO LIMIT",
	}))
	g.Expect(p.all(".cards")[0].shapes()).To(Equal([]string{
		"fill 0-96", "limit 24-24", "fill 0-0", "limit 96-96", "fill 0-48", "limit 96-96", "never 0-100",
	}))
}

func TestAComparisonLeadsWithWhatGotWorse(t *testing.T) {
	g := NewWithT(t)
	p := parse(g, renderComparison(g, worsened()))
	g.Expect(p.texts(".highlights li")).To(Equal([]string{"slo/startup p50 slower"}))
	g.Expect(p.badges(".change")).To(Equal([]string{"bad REGRESSION", "good FIXED"}))
	g.Expect(p.all(".timings")[0].shapes()).To(Equal([]string{"fill 0-24", "fill 0-96", "fill 0-96", "never 0-100"}))
	g.Expect(p.all(".timings .good")).To(BeEmpty(), "a timing that was not judged has not passed")
}
