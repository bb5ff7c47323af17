// Package rules turns the history of an upgrade or a loss into findings. It is a pure function of that history.
// To add a rule, write a file like eviction_webhook.go, and list it in all.
package rules

import (
	"slices"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/reports"
)

// A rule is shown each entry of a history, once the cluster has taken it in.
type rule func(j *judge, entry reports.Entry)

// all returns the rules for one repeat. Those that act on the same entry report in this order.
func all() []rule {
	return []rule{
		unmodelledInput,
		singleNode,
		rolloutStuck,
		controlPlaneOutage,
		dataLoss,
		evictionWebhook,
		otherScheduler,
		webhookDown,
		drainStalls,
		outage,
		recoveries,
		needsFencing,
		dryRunRefusals(),
		neverReturns(),
		emptyDirs(),
	}
}

// A Result is what a history comes to.
type Result struct {
	Findings []reports.Finding
	// Notes and Recoveries are those of the first repeat.
	Notes      []string
	Recoveries []reports.Recovery
	// Repeats counts those that were not cut short.
	Repeats, Entries int
}

// Apply judges the history that scan hands over. With an error, the result is that of the entries before it.
func Apply(scan func(visit func(reports.Entry)) error) (Result, error) {
	var (
		result Result
		merged finding.Set
		first  = true
	)
	j := newJudge()
	endRepeat := func() {
		merged.Merge(j.found)
		if first {
			result.Notes, result.Recoveries = slices.Concat(j.NodeChanges, j.notes), j.recoveries
		}
		j, first = newJudge(), false
	}
	err := scan(func(entry reports.Entry) {
		if entry.Start != nil && result.Entries > 0 {
			endRepeat()
		}
		j.see(entry)
		result.Entries++
		if did(entry, reports.Complete) {
			result.Repeats++
		}
	})
	endRepeat()
	result.Findings = merged.Findings()
	return result, err
}

// Fill puts the result in the report of a rehearsal, in place of any earlier one.
func (r Result) Fill(report *reports.Report) {
	report.Findings = r.Findings
	about := report.Rehearsal
	about.Notes = finding.Union(about.Notes, r.Notes...)
	about.Recoveries, about.Repeats, about.Entries = r.Recoveries, r.Repeats, r.Entries
}

// did reports whether the entry is an action with that verb.
func did(entry reports.Entry, verb reports.Verb) bool {
	return entry.Action != nil && entry.Action.Verb == verb
}
