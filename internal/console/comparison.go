package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shakedown/shakedown/internal/compare"
	"github.com/shakedown/shakedown/reports"
)

// Comparison prints what changed between the reports at two paths, with the gravest and the verdict last.
func (c *Console) Comparison(comparison compare.Comparison, before, after string) {
	var warnings, changes strings.Builder
	for _, warning := range comparison.Warnings {
		fmt.Fprintf(&warnings, "%s %s\n", c.paint(yellow, "WARNING"), oneLine(warning))
	}
	for _, change := range comparison.Changes {
		changes.WriteString(c.change(change))
	}
	blocks := []string{side("before", before, comparison.Before) + side("after ", after, comparison.After), warnings.String(), changes.String(), c.conclusion(comparison)}
	c.update(strings.Join(slices.DeleteFunc(blocks, func(block string) bool { return block == "" }), "\n"), func() {})
}

func side(label, path string, report reports.Report) string {
	what := fmt.Sprintf("%s on %s %s", report.Verdict, report.Cluster.Type, report.Cluster.Version)
	if r := report.Rehearsal; r != nil {
		verdict := map[reports.Verdict]string{reports.Pass: "go", reports.Fail: "no-go"}[report.Verdict]
		what = fmt.Sprintf("%s for %s, %s, on a twin of %s and %s",
			cmp.Or(verdict, string(report.Verdict)), r.Drill, versions(*r), counted(r.Nodes, "node"), counted(r.Pods, "pod"))
	}
	if !report.StartedAt.IsZero() {
		what += ", at " + report.StartedAt.UTC().Format(time.DateTime) + " UTC"
	}
	return label + " " + oneLine(path+": "+what) + "\n"
}

func (c *Console) change(change compare.Change) string {
	lines := []string{oneLine(change.Text)}
	if change.Subject != "" {
		lines[0] = oneLine(change.Subject) + ": " + lines[0]
	}
	return c.kindBadge(change.Kind) + " " + Indent(Plain(strings.Join(append(lines, change.Details...), "\n"))) + "\n"
}

func (c *Console) kindBadge(kind compare.Kind) string {
	switch kind {
	case compare.Regression:
		return c.paint(red, "REGRESSION")
	case compare.Doubt:
		return c.paint(yellow, "DOUBT")
	case compare.Standing:
		return c.paint(yellow, "STILL")
	case compare.Fixed:
		return c.paint(green, "FIXED")
	default:
		return c.paint(faint, "note:")
	}
}

func (c *Console) conclusion(comparison compare.Comparison) string {
	text := fmt.Sprintf("%s %s, %s, %d still there, %d fixed", c.badge(comparison.Verdict),
		counted(comparison.Count(compare.Regression), "regression"), counted(comparison.Count(compare.Doubt), "doubt"),
		comparison.Count(compare.Standing), comparison.Count(compare.Fixed))
	if comparison.After.Rehearsal == nil {
		text += fmt.Sprintf("; %s and %s compared", counted(comparison.Specs, "spec"), counted(len(comparison.Timings), "timing"))
	}
	// A pass here says only that nothing got worse.
	if comparison.Verdict == reports.Pass && comparison.After.Verdict != reports.Pass {
		text += "; AFTER itself did not pass"
	}
	return text + "\n"
}
