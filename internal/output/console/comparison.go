package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shakedown/shakedown/internal/compare"
	"github.com/shakedown/shakedown/internal/output/view"
)

// Comparison prints what changed between the reports at two paths, with the most severe and the verdict last.
func (c *Console) Comparison(comparison compare.Comparison, before, after string) {
	var warnings, changes strings.Builder
	for _, warning := range comparison.Warnings {
		fmt.Fprintf(&warnings, "%s %s\n", c.paint(yellow, "WARNING"), oneLine(warning))
	}
	for _, change := range comparison.Changes {
		changes.WriteString(c.change(change))
	}
	about := view.OfComparison(comparison, before, after)
	blocks := []string{
		"before " + oneLine(view.Side(before, comparison.Before)) + "\nafter  " + oneLine(view.Side(after, comparison.After)) + "\n",
		warnings.String(), changes.String(), c.verdict(about, view.Word(about.Verdict)) + " " + about.Tally + "\n",
	}
	c.update(strings.Join(slices.DeleteFunc(blocks, func(block string) bool { return block == "" }), "\n"), func() {})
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
	case compare.Note:
		return c.paint(faint, "note:")
	case compare.Regression:
		return c.paint(red, view.Kind(kind))
	case compare.Fixed:
		return c.paint(green, view.Kind(kind))
	default:
		return c.paint(yellow, view.Kind(kind))
	}
}
