package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/reports"
)

const maxRemarks = 10

func (c *Console) rehearsal(report reports.Report, folder string) string {
	rehearsal := cmp.Or(report.Rehearsal, &reports.Rehearsal{})
	blocks := slices.Concat(
		[]string{c.remarks(faint, "adjusted:", capped(rehearsal.Adjustments, maxRemarks)) + c.remarks(faint, "note:", capped(rehearsal.Notes, maxRemarks))},
		recoveries(rehearsal.Recoveries),
		c.findings(report.Findings, rehearsal.Repeats),
		[]string{c.remarks(yellow, "WAIVER", rehearsal.WaiverNotes) + c.trouble(report), c.headline(report, *rehearsal, folder)},
	)
	return "\n" + strings.Join(slices.DeleteFunc(blocks, func(block string) bool { return block == "" }), "\n")
}

func (c *Console) remarks(colour, label string, remarks []string) string {
	var text strings.Builder
	for _, remark := range remarks {
		fmt.Fprintf(&text, "%s %s\n", c.paint(colour, label), Indent(Plain(remark)))
	}
	return text.String()
}

func (c *Console) headline(report reports.Report, rehearsal reports.Rehearsal, folder string) string {
	badge := c.paint(yellow, "INCONCLUSIVE")
	switch report.Verdict {
	case reports.Pass:
		badge = c.paint(green, "GO")
	case reports.Fail:
		badge = c.paint(red, "NO-GO")
	}
	clauses := []string{
		fmt.Sprintf("%s, %s, on a twin of %s and %s", rehearsal.Drill, versions(rehearsal), counted(rehearsal.Nodes, "node"), counted(rehearsal.Pods, "pod")),
		tally(report.Findings, rehearsal.FailOn),
	}
	switch {
	case report.Interrupted:
		clauses = append(clauses, "interrupted")
	case len(rehearsal.Steps) == 0:
		clauses = append(clauses, "nothing was played")
	case rehearsal.Repeats == 0:
		clauses = append(clauses, "not played to its end")
	}
	return fmt.Sprintf("%s %s; report in %s\n", badge, oneLine(strings.Join(clauses, "; ")), Plain(folder))
}

func versions(rehearsal reports.Rehearsal) string {
	switch {
	case rehearsal.From != rehearsal.To:
		return cmp.Or(rehearsal.From, "an unknown version") + " to " + rehearsal.To
	case rehearsal.To == "":
		return "no version changes"
	default:
		return "no version changes (" + rehearsal.To + ")"
	}
}

func tally(findings []reports.Finding, failOn string) string {
	var blockers, risks, unknowns, waived int
	for _, each := range findings {
		switch {
		case particulars(each).Waiver != nil:
			waived++
		case each.Severity == finding.Blocker:
			blockers++
		case each.Severity == finding.Risk:
			risks++
		default:
			unknowns++
		}
	}
	text := counted(blockers, "blocker") + ", " + counted(risks, "risk")
	if failOn == finding.Risk {
		text += " (--fail-on risk)"
	}
	text += ", " + counted(unknowns, "unknown")
	if waived > 0 {
		text += fmt.Sprintf(", %d waived", waived)
	}
	return text
}
