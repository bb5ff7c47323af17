// Package rules turns the history of an upgrade or a loss into findings. It is a pure function of that history.
// To add a rule, write a file like eviction_webhook.go, and list it in all.
package rules

import (
	"slices"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/finding/replay"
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
		lostCopies,
		copiesInADrain(),
		lostQuorum,
		evictionWebhook,
		unsimulatedPlacement,
		webhookDown,
		nodeWebhookDown(),
		operatorNotes,
		held,
		drainStalls,
		drainTimeout,
		stuckPod,
		returnsToNode(),
		uncertainLabel,
		schedulerCrash,
		slowRetry(),
		outage,
		notWaitedFor,
		recoveries,
		needsFencing,
		dryRunRefusals(),
		neverReturns(),
		overrunsWindow,
		nodesAdded,
		emptyDirs(),
		closeCall(),
		closeCallInALoss(),
		schedulerErrors,
		obstacles,
	}
}

// A Result is what a history comes to.
type Result struct {
	Findings []reports.Finding
	// Notes, Recoveries and Duration are those of the first repeat.
	Duration   *reports.Duration
	Notes      []string
	Recoveries []reports.Recovery
	// NotChecked is what any repeat had to assume.
	NotChecked []string
	// CloseCall names a workload whose outcome may depend on the scheduler's ties or on the order of evictions, if any does.
	CloseCall string
	// CloseCallAt are the snapshot's nodes whose drain or loss was one.
	CloseCallAt []string
	// InBulk counts the pods that were moved in bulk. If there are any, OneByOne names the other workloads.
	InBulk   int
	OneByOne []string
	// Obstacles are those of all the repeats.
	Obstacles []Obstacle
	// SchedulerFailed is true if the scheduler answered a pod with an error.
	SchedulerFailed bool
	// Rolls and Gaps are those of a real upgrade.
	Rolls []reports.NodeRoll
	Gaps  []reports.WatchGap
	// Repeats counts those that were not cut short.
	Repeats, Entries int
}

// Apply judges the history that scan hands over. With an error, the result is that of the entries before it.
func Apply(scan func(visit func(reports.Entry)) error) (Result, error) {
	var running Running
	err := scan(running.See)
	return running.Result(), err
}

// Running judges a history as it grows.
type Running struct {
	entries int
	// checked is what the checks of the release found, which holds for every repeat.
	checked finding.Set
	// abandoned is what was found before a repeat had to begin again. It stands, since the next one may break ties otherwise.
	abandoned finding.Set
	// shards has one summary, unless the histories of several have been joined.
	shards []*summary
	// repeat is the judge of the one under way, or nil.
	repeat *judge
}

// See takes in the next entry.
func (r *Running) See(entry reports.Entry) {
	r.entries++
	if c := entry.Checked; c != nil {
		r.checked.Add(finding.Draft{Code: finding.Code(c.Code), Severity: c.Severity, Object: c.Object, Message: c.Message, Fix: c.Fix, Nodes: c.Nodes})
		return
	}
	if entry.Start != nil || r.repeat == nil {
		r.endRepeat()
		r.repeat = newJudge()
	}
	r.repeat.see(entry)
	if did(entry, reports.Abandon) {
		r.abandoned.Join(r.repeat.found, 1)
		r.repeat = nil
	}
}

// Cluster is as the latest entry has left it.
func (r *Running) Cluster() *replay.Cluster { return r.repeat.Cluster }

// Count is how many findings SoFar has, and how many of those may rule out a go. One that several repeats have may count twice.
func (r *Running) Count(failOn string) (all, grave int) {
	for _, set := range r.sets() {
		more, moreGrave := set.Count(failOn)
		all, grave = all+more, grave+moreGrave
	}
	return all, grave
}

// SoFar returns the findings with those of the repeat under way, which goes on.
func (r *Running) SoFar() []reports.Finding {
	var all finding.Set
	for _, set := range r.sets() {
		all.Join(*set, 0)
	}
	return all.Findings()
}

// CloseCallsSoFar is the Result's CloseCallAt, with those of the repeat under way, which goes on.
func (r *Running) CloseCallsSoFar() (nodes []string) {
	for _, shard := range r.shards {
		nodes = append(nodes, shard.closeCallAt...)
	}
	if r.repeat != nil {
		nodes = append(nodes, r.repeat.closeCallAt...)
	}
	return nodes
}

func (r *Running) sets() []*finding.Set {
	sets := []*finding.Set{&r.checked, &r.abandoned}
	for _, shard := range r.shards {
		sets = append(sets, &shard.merged)
	}
	if r.repeat != nil && !r.repeat.Control {
		sets = append(sets, &r.repeat.found)
	}
	return sets
}

// Result takes the latest repeat to be over.
func (r *Running) Result() Result {
	r.endRepeat()
	result := join(r.shards, r.abandoned)
	checked := r.checked.Findings()
	for _, each := range checked {
		each.Seen = max(1, result.Repeats)
	}
	result.Findings, result.Entries = append(checked, result.Findings...), r.entries
	return result
}

func (r *Running) endRepeat() {
	if r.repeat == nil {
		return
	}
	if last := len(r.shards) - 1; last < 0 || r.shards[last].shard != r.repeat.Shard {
		r.shards = append(r.shards, &summary{shard: r.repeat.Shard})
	}
	r.shards[len(r.shards)-1].add(r.repeat)
	r.repeat = nil
}

// Fill puts the result in the report of a rehearsal, in place of any earlier one.
func (r Result) Fill(report *reports.Report) {
	about := report.Rehearsal
	report.Findings = finding.Ranked(r.Findings, about.FailOn)
	about.Notes = finding.Union(about.Notes, r.Notes...)
	about.NotChecked = finding.Union(slices.Clone(r.NotChecked), about.NotChecked...)
	about.Duration, about.InBulk, about.OneByOne = r.Duration, r.InBulk, r.OneByOne
	if about.Watched != nil {
		about.Watched.Rolls, about.Watched.Gaps = r.Rolls, r.Gaps
	}
	about.Recoveries, about.Repeats, about.Entries = r.Recoveries, r.Repeats, r.Entries
	finding.Annotate(report)
}

// did reports whether the entry is an action with that verb.
func did(entry reports.Entry, verb reports.Verb) bool {
	return entry.Action != nil && entry.Action.Verb == verb
}
