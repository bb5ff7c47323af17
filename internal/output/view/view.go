// Package view words a report or a comparison for people, so that the terminal, summary.md and report.html say the same.
// Its text is raw: each of those makes it safe in its own way.
package view

import "github.com/shakedown/shakedown/reports"

// A View is all that is said of a whole, in the order in which to say it. Specs, findings and changes are not in it.
type View struct {
	// Title is "Run", "Upgrade rehearsal" or the like.
	Title   string
	Verdict reports.Verdict
	// Qualified is true of a pass that must not be shown in green, since it is no all-clear.
	Qualified bool
	// Word is the verdict as it is shown, such as PASS or NO-GO.
	Word string
	// Subject says what was judged, and Tally how its parts came out.
	Subject, Tally string
	// Advice is what to do, the most urgent first.
	Advice []Advice
	// Facts stand beside the verdict.
	Facts []Fact
	// Lists are such as the assumptions and the changes made. None is empty.
	Lists []List
}

// Advice is a sentence, and the command that it leads to, if any.
type Advice struct{ Text, Command string }

// A Fact is one line, though it may be a long one.
type Fact struct{ Name, Value string }

// A List has items that may take several lines.
type List struct {
	Title string
	Items []string
	// Grave is true if it bears on the verdict, and so must not be folded away.
	Grave bool
}
