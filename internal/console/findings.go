package console

import (
	"fmt"
	"strings"

	"github.com/shakedown/shakedown/internal/brief"
	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/reports"
)

const maxNames = 5

// findings returns a block for each, the most urgent first.
func (c *Console) findings(findings []reports.Finding, repeats int) []string {
	var blocks []string
	for _, each := range brief.ByUrgency(findings) {
		blocks = append(blocks, c.finding(each, repeats))
	}
	return blocks
}

func (c *Console) finding(f reports.Finding, repeats int) string {
	about := brief.Particulars(f)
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
	label := oneLine(brief.Severity(f))
	switch {
	case brief.Particulars(f).Waiver != nil:
		return c.paint(faint, label)
	case f.Severity == finding.Blocker:
		return c.paint(red, label)
	default:
		return c.paint(yellow, label)
	}
}
