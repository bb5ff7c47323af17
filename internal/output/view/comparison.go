package view

import (
	"fmt"
	"strings"

	"github.com/shakedown/shakedown/internal/compare"
	"github.com/shakedown/shakedown/internal/output/prose"
	"github.com/shakedown/shakedown/reports"
)

// OfComparison words the comparison of the reports at two paths.
func OfComparison(c compare.Comparison, beforePath, afterPath string) View {
	regressions, doubts := c.Count(compare.Regression), c.Count(compare.Doubt)
	b := View{Title: "Comparison", Verdict: c.Verdict, Word: Word(c.Verdict), Subject: "from " + beforePath + " to " + afterPath}
	b.Tally = fmt.Sprintf("%s, %s, %d still there, %d fixed", prose.Counted(regressions, "regression"), prose.Counted(doubts, "doubt"), c.Count(compare.Standing), c.Count(compare.Fixed))
	if c.After.Rehearsal == nil {
		b.Tally += fmt.Sprintf("; %s and %s compared", prose.Counted(c.Specs, "spec"), prose.Counted(len(c.Timings), "timing"))
	}
	// A pass here says only that nothing got worse.
	passed, afterPassed := c.Verdict == reports.Pass, c.After.Verdict == reports.Pass
	b.Qualified = passed && !allClear(c.After)
	if passed && !afterPassed {
		b.Word = "NO WORSE, BUT NO PASS"
		b.Tally += "; AFTER itself did not pass"
	}
	if nodes := notReady(c.After); len(nodes) > 0 {
		b.Tally += "; " + prose.Counted(len(nodes), "node") + " not Ready"
	}
	unswept := Unswept(c.After)
	if unswept != "" {
		b.Tally += "; --nodes not swept"
	}
	b.advise(regressions > 0, "Something got worse. Find the cause of "+the(regressions, "regression")+" below before you go on.", "")
	b.advise(doubts > 0, "A regression may be hidden by "+the(doubts, "doubt")+" below. Mend the cause, and compare again.", "")
	b.advise(passed && !afterPassed, "Nothing got worse, but AFTER did not pass by itself. Read its own report.", "")
	b.advise(c.After.Shard != nil, "AFTER is one shard. Join it with the others for a comparison of the whole.", "")
	b.adviseOnNotReady(c.After)
	b.advise(unswept != "", unswept, "")
	b.advise(len(c.Warnings) > 0, "Read the warnings before you trust the result.", "")
	b.advise(passed && len(b.Advice) == 0, "Nothing got worse. There is nothing to do.", "")

	b.state("Before", Side(beforePath, c.Before))
	b.state("After", Side(afterPath, c.After))
	if c.After.Rehearsal != nil {
		b.state("Not checked", notChecked)
	}
	b.warn("Warnings", c.Warnings)
	b.warn("Not Ready as AFTER began or ended", notReady(c.After))
	return b
}

// Side says in a line what the report at a path is.
func Side(path string, report reports.Report) string {
	what := fmt.Sprintf("%s on %s %s", report.Verdict, report.Cluster.Type, report.Cluster.Version) + share(report)
	if report.Rehearsal != nil {
		what = strings.ToLower(goOrNot(report.Verdict)) + " for " + played(*report.Rehearsal)
	}
	if began := instant(report.StartedAt); began != "" {
		what += ", at " + began
	}
	return path + ": " + what
}

// Kind is that of a change as it is shown.
func Kind(kind compare.Kind) string {
	switch kind {
	case compare.Regression:
		return "REGRESSION"
	case compare.Doubt:
		return "DOUBT"
	case compare.Standing:
		return "STILL"
	case compare.Fixed:
		return "FIXED"
	default:
		return "NOTE"
	}
}
