package page

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shakedown/shakedown/internal/brief"
	"github.com/shakedown/shakedown/reports"
)

// pageWeight is the number of bars, rows and pods after which no further spec is drawn.
const pageWeight = 40_000

type run struct {
	// Specs are the gravest first.
	Specs []spec
	SLOs  []objective
	// SLOsFirst is true if they are worse than any spec.
	SLOsFirst bool
	// Unreadable is why the history could not be read to its end, if so.
	Unreadable string
	// Undrawn is true if the history was not read at all.
	Undrawn bool
}

type spec struct {
	reports.Spec
	Anchor string
	Badge  badge
	Open   bool
	// Caveats are what is wrong with its history.
	Caveats   []caveat
	Table     folded[window]
	Timeline  *timeline
	Placement *placement
}

// A caveat has a Tag that shows while its spec is closed.
type caveat struct{ Tag, Text string }

func newRun(report reports.Report, history History) *run {
	r := &run{Undrawn: history == nil}
	var kept archive
	if history != nil {
		kept = readArchive(history, report.Specs)
	}
	if kept.broken != nil {
		r.Unreadable = clipped(kept.broken.Error())
	}
	room := pageWeight
	for i, each := range slices.SortedStableFunc(slices.Values(report.Specs), func(a, b reports.Spec) int { return cmp.Compare(specRank(a), specRank(b)) }) {
		s := spec{Spec: each, Anchor: fmt.Sprint("spec-", i+1), Badge: verdictBadge(each.Verdict), Table: measurementTable(each.Measurements)}
		// An interrupted run has dozens of inconclusive specs that never began.
		s.Open = s.Badge.Tone == bad || s.Badge.Tone == doubtful && each.Seconds > 0
		if history != nil && each.Verdict != reports.Skipped {
			room -= s.draw(kept, room > 0)
		}
		r.Specs = append(r.Specs, s)
	}
	for _, each := range report.SLOs {
		o := newObjective(each)
		r.SLOs = append(r.SLOs, o)
		r.SLOsFirst = r.SLOsFirst || o.Badge.Tone <= doubtful && (len(r.Specs) == 0 || o.Badge.Tone < r.Specs[0].Badge.Tone)
	}
	slices.SortStableFunc(r.SLOs, func(a, b objective) int { return cmp.Compare(min(a.Badge.Tone, caution), min(b.Badge.Tone, caution)) })
	return r
}

// specRank puts the skipped last.
func specRank(s reports.Spec) tone {
	if s.Verdict == reports.Skipped {
		return good + 1
	}
	return toneOf(s.Verdict)
}

// draw returns the weight that it adds to the page.
func (s *spec) draw(history archive, hasRoom bool) (weight int) {
	recorded, flaw := history.recordings[s.ID], history.flaw(s.Spec)
	if recorded.entries == 0 {
		s.Caveats = []caveat{{"no history", "There is no history of this spec here, so it has no timeline and no placement."}}
		return 0
	}
	if flaw != "" {
		s.Caveats = append(s.Caveats, caveat{"part of its history", flaw})
	}
	if recorded.gaps > 0 {
		s.Caveats = append(s.Caveats, caveat{"gap", "The history has " + brief.Counted(recorded.gaps, "gap") + ", in which changes may have been missed or seen late."})
	}
	if !hasRoom {
		s.Caveats = append(s.Caveats, caveat{"not drawn", "Its timeline and placement are left out, to keep this page small. They are in history.jsonl."})
		return 0
	}
	s.Timeline, s.Placement = newTimeline(s.Spec, recorded, flaw == ""), newPlacement(recorded, flaw == "")
	return s.Timeline.weight + s.Placement.weight()
}

func (r *run) choices() []choice {
	var badges []badge
	for _, each := range r.Specs {
		badges = append(badges, each.Badge)
	}
	for _, each := range r.SLOs {
		if each.Verdict != "" {
			badges = append(badges, each.Badge)
		}
	}
	return choicesAmong(badges)
}
