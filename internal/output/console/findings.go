package console

import (
	"fmt"
	"strings"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/output/prose"
	"github.com/shakedown/shakedown/internal/output/view"
	"github.com/shakedown/shakedown/reports"
)

const maxNames = 5

var bearingColours = [...]string{finding.Fails: red, finding.MakesInconclusive: yellow, finding.Allows: yellow, finding.Waived: faint}

// findings returns a block for each, the most urgent first.
func (c *Console) findings(findings []reports.Finding, played reports.Rehearsal) []string {
	var blocks []string
	for _, each := range view.ByUrgency(findings) {
		blocks = append(blocks, c.finding(each, played))
	}
	return blocks
}

func (c *Console) finding(f reports.Finding, played reports.Rehearsal) string {
	about := view.Particulars(f)
	title := f.Code + " " + f.Object
	if played.Repeats > 1 {
		title += fmt.Sprintf(" (seen in %d of %d)", about.Seen, played.Repeats)
	}
	lines := []string{oneLine(title), f.Message}
	if len(about.Nodes) > 0 {
		lines = append(lines, "nodes: "+prose.First(maxNames, about.Nodes))
	}
	if len(about.Services) > 0 {
		lines = append(lines, "services: "+prose.First(maxNames, about.Services))
	}
	if f.Fix != "" {
		lines = append(lines, "fix: "+f.Fix)
	}
	if about.Waiver != nil {
		lines = append(lines, fmt.Sprintf("waived through %s: %s", about.Waiver.Expires, about.Waiver.Reason))
	}
	text := Plain(strings.Join(lines, "\n"))
	if len(about.Caused) > 0 {
		caused := strings.TrimSuffix(strings.Join(c.findings(about.Caused, played), ""), "\n")
		text += "\n" + Indent("forcing past it caused:\n"+caused)
	}
	return c.paint(bearingColours[finding.EffectOf(f, played.FailOn)], oneLine(view.Severity(f))) + " " + Indent(text) + "\n"
}
