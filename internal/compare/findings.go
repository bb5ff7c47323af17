package compare

import (
	"fmt"
	"slices"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/output/prose"
	"github.com/shakedown/shakedown/internal/output/provenance"
	"github.com/shakedown/shakedown/reports"
)

// findingName has no node in it: the scheduler picks those at random, and an upgrade may replace them all.
func findingName(f reports.Finding) string { return f.Code + " " + f.Object }

// An occurrence is a finding on one side. The zero value is one that is not there.
type occurrence struct {
	reports.Finding
	found bool
	// stall names the finding whose forcing caused this one, if any did.
	stall string
}

func (s occurrence) waived() bool { return s.Particulars != nil && s.Waiver != nil }

// weights are the kind of change that a new finding is, by its effect on the verdict.
var weights = [...]Kind{finding.Fails: Regression, finding.MakesInconclusive: Inconclusive, finding.Allows: Note, finding.Waived: Note}

// occurrences has each name once. A finding in its own right comes before the same one under a stall.
func occurrences(findings []reports.Finding) (names []string, byName map[string]occurrence) {
	byName = map[string]occurrence{}
	var queue []occurrence
	for _, each := range findings {
		queue = append(queue, occurrence{Finding: each, found: true})
	}
	for ; len(queue) > 0; queue = queue[1:] {
		next, name := queue[0], findingName(queue[0].Finding)
		if !byName[name].found {
			names, byName[name] = append(names, name), next
		}
		if next.Particulars != nil {
			for _, caused := range next.Caused {
				queue = append(queue, occurrence{caused, true, name})
			}
		}
	}
	return names, byName
}

func (c *Comparison) compareRehearsals() {
	whole := simulated(c.After)
	if !simulated(c.Before) {
		c.add(Inconclusive, "", "nothing to compare with: BEFORE finished no simulation")
	} else if left := c.leftOut(); whole && len(left) > 0 {
		whole = false
		c.add(Inconclusive, "", "AFTER left out what BEFORE simulated: "+prose.First(maxNames, left))
	}
	// What partial input lacks cannot be found.
	whole = whole && (!allowsPartial(c.After) || allowsPartial(c.Before))
	earlierNames, before := occurrences(c.Before.Findings)
	names, after := occurrences(c.After.Findings)
	kinds, unmodelled := map[string]Kind{}, map[string]bool{}
	for _, name := range names {
		now := after[name]
		kind, text := c.compareOccurrences(before[name], now)
		switch {
		case kind < Inconclusive:
		case now.stall != "" && kinds[now.stall] == Regression: // it has been counted with its stall
			kind = Note
		case now.stall != "", !simulated(c.Before):
			kind = Inconclusive
		}
		kinds[name] = kind
		unmodelled[now.Object] = unmodelled[now.Object] || now.Code == string(finding.Unmodelled)
		c.add(kind, name, text+c.circumstances(now), now.Message, prose.Labelled("fix", now.Fix))
	}
	for _, name := range without(earlierNames, names) {
		if gone := before[name]; whole && !unmodelled[gone.Object] {
			c.add(Fixed, name, "the "+gone.Severity+" is no longer found")
		} else {
			c.add(Note, name, "the "+gone.Severity+" is not found after, but may not have been simulated")
		}
	}
}

func (c *Comparison) compareOccurrences(before, after occurrence) (Kind, string) {
	// Both are held to the stricter rule, so that a changed flag neither makes a regression nor hides one.
	effect := min(finding.EffectOf(after.Finding, c.Before.Rehearsal.FailOn), finding.EffectOf(after.Finding, c.After.Rehearsal.FailOn))
	weight := weights[effect]
	switch {
	case !before.found:
		return weight, "a new " + after.Severity
	case before.Severity == finding.Blocker && after.Severity == finding.Risk && !before.waived():
		return Note, "went from blocker to risk"
	case before.Severity != after.Severity:
		return weight, "went from " + before.Severity + " to " + after.Severity
	case before.waived() && !after.waived():
		return weight, "the " + after.Severity + " is no longer waived"
	case before.stall != "" && after.stall == "":
		// The stall may have been its cause, or only have hidden it.
		return min(weight, Inconclusive), "the " + after.Severity + " now stands alone, and before came of forcing past " + before.stall
	default:
		return Unchanged, "the " + after.Severity + " is in both"
	}
}

func (c *Comparison) circumstances(s occurrence) (text string) {
	if s.stall != "" {
		text += ", from forcing past " + s.stall
	}
	if repeats := c.After.Rehearsal.Repeats; repeats > 1 && s.Particulars != nil {
		text += fmt.Sprintf(", seen in %d of %d", s.Seen, repeats)
	}
	if s.waived() {
		text += ", waived through " + s.Waiver.Expires
	}
	return text
}

// leftOut are the steps that AFTER was told not to simulate. Nodes that have left the cluster are not among them.
func (c *Comparison) leftOut() []string {
	before, after := c.Before.Rehearsal, c.After.Rehearsal
	narrowed := slices.ContainsFunc(provenance.NodeFlags, func(flag string) bool {
		return given(c.After, flag) != "" && given(c.After, flag) != given(c.Before, flag)
	})
	if !narrowed {
		return nil
	}
	return without(before.Steps, after.Steps)
}

func allowsPartial(report reports.Report) bool {
	return slices.ContainsFunc(report.Inputs, func(input reports.Input) bool { return input.Flag == "--allow-partial" })
}
