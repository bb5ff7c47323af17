package compare_test

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/shakedown/shakedown/framework/within"
	"github.com/shakedown/shakedown/internal/compare"
	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/history/slo"
	"github.com/shakedown/shakedown/internal/testsupport/seeded"
	"github.com/shakedown/shakedown/reports"
)

func drawRun(t *rapid.T) reports.Report {
	seconds := rapid.SampledFrom([]reports.Seconds{0, 0.1, 2, 45, 300})
	timing := defaults
	timing.GracePeriod = read(seconds.Draw(t, "grace"))
	specs := measured(timing, within.GracePeriod(), rapid.SliceOfN(rapid.SliceOfN(seconds, 0, 6), 0, 6).Draw(t, "times")...).Specs[1:]
	for i := range specs {
		specs[i].Verdict = rapid.SampledFrom([]reports.Verdict{pass, pass, pass, fail, skipped, inconclusive}).Draw(t, "verdict")
	}
	samples := rapid.MapOf(rapid.OneOf(seconds, rapid.Just(compare.Never)), rapid.IntRange(1, 300)).Draw(t, "samples")
	report := sampled(run(specs...), rapid.SampledFrom(slo.Names).Draw(t, "slo"), samples)
	report.Cluster.Timing = timing
	return report
}

func drawRehearsal(t *rapid.T) reports.Report {
	one := rapid.Custom(func(t *rapid.T) reports.Finding {
		f := found(rapid.SampledFrom(finding.Codes).Draw(t, "code"))
		f.Object = fmt.Sprint("app", rapid.IntRange(0, 1).Draw(t, "object"))
		if rapid.Bool().Draw(t, "waived") {
			return waived(f)
		}
		return f
	})
	some := rapid.SliceOfNDistinct(one, 0, 3, func(f reports.Finding) string { return f.Code + f.Object })
	findings := some.Draw(t, "findings")
	for i := range findings {
		findings[i].Caused = some.Draw(t, "caused")
	}
	return rehearsal(findings...)
}

// forPairs checks a property of two runs, and of two rehearsals.
func forPairs(t *testing.T, property func(g *WithT, before, after reports.Report)) {
	t.Helper()
	for _, draw := range []func(*rapid.T) reports.Report{drawRun, drawRehearsal} {
		seeded.Check(t, func(t *rapid.T) { property(NewWithT(t), draw(t), draw(t)) })
	}
}

func TestAReportComparedWithItselfHasNoRegression(t *testing.T) {
	forPairs(t, func(g *WithT, report, _ reports.Report) {
		comparison := compared(t, report, report)
		g.Expect(comparison.Count(compare.Regression) + comparison.Count(compare.Fixed)).To(BeZero())
		g.Expect(comparison.Count(compare.Inconclusive)).To(Equal(report.Count(inconclusive)))
	})
}

func TestAPassThatIsLostIsNeverAPass(t *testing.T) {
	forPairs(t, func(g *WithT, before, after reports.Report) {
		lostAPass := before.Verdict == pass && after.Verdict != pass
		g.Expect(lostAPass && compared(t, before, after).Verdict == pass).To(BeFalse())
	})
}

func TestTheOrderOfSpecsAndFindingsDoesNotCount(t *testing.T) {
	forPairs(t, func(g *WithT, before, after reports.Report) {
		want := compared(t, before, after).Verdict
		slices.Reverse(after.Specs)
		slices.Reverse(after.Findings)
		g.Expect(compared(t, before, after).Verdict).To(Equal(want))
	})
}
