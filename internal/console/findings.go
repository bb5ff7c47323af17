package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/reports"
)

const maxNames = 5

// findings returns a block for each, the most urgent first.
func (c *Console) findings(findings []reports.Finding, repeats int) []string {
	var blocks []string
	for _, each := range slices.SortedStableFunc(slices.Values(findings), byUrgency) {
		blocks = append(blocks, c.finding(each, repeats))
	}
	return blocks
}

func byUrgency(a, b reports.Finding) int {
	served := func(f reports.Finding) int { return min(len(particulars(f).Services), 1) }
	// An unknown comes before a risk, since it always rules out a go.
	gravity := func(f reports.Finding) int {
		return slices.Index([]string{finding.Risk, finding.Unknown, finding.Blocker}, f.Severity)
	}
	return cmp.Or(served(b)-served(a), gravity(b)-gravity(a))
}

func (c *Console) finding(f reports.Finding, repeats int) string {
	about := particulars(f)
	title := f.Code + " " + f.Object
	if repeats > 1 {
		title += fmt.Sprintf(" (seen in %d of %d)", about.Seen, repeats)
	}
	lines := []string{oneLine(title), f.Message}
	if len(about.Nodes) > 0 {
		lines = append(lines, "nodes: "+strings.Join(capped(about.Nodes, maxNames), ", "))
	}
	if len(about.Services) > 0 {
		lines = append(lines, "services: "+strings.Join(capped(about.Services, maxNames), ", "))
	}
	if f.Fix != "" {
		lines = append(lines, "fix: "+f.Fix)
	}
	if about.Waiver != nil {
		lines = append(lines, fmt.Sprintf("waived through %s: %s", about.Waiver.Expires, about.Waiver.Reason))
	}
	text := Plain(strings.Join(lines, "\n"))
	if len(about.Caused) > 0 {
		caused := strings.TrimSuffix(strings.Join(c.findings(about.Caused, repeats), ""), "\n")
		text += "\n" + Indent("forcing past it caused:\n"+caused)
	}
	return c.severityBadge(f) + " " + Indent(text) + "\n"
}

func (c *Console) severityBadge(f reports.Finding) string {
	label := strings.ToUpper(oneLine(f.Severity))
	switch {
	case particulars(f).Waiver != nil:
		return c.paint(faint, "WAIVED "+label)
	case f.Severity == finding.Blocker:
		return c.paint(red, label)
	default:
		return c.paint(yellow, label)
	}
}

// particulars are empty if a stored finding has none.
func particulars(f reports.Finding) *reports.Particulars {
	return cmp.Or(f.Particulars, &reports.Particulars{})
}
