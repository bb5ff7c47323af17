package htmlreport

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/shakedown/shakedown/internal/output/prose"
)

const (
	// With more faults or pods than maxNamedRows in a lane, they share rows, up to maxSharedRows.
	// A pod that the failure names keeps its own.
	maxNamedRows, maxSharedRows = 12, 60
	shownLanes, maxLanes        = 10, 1000
)

type laneKind int

// The kinds, from the top of a timeline.
const (
	specLane laneKind = iota
	controlLane
	cloudLane
	podFaultLane
	unboundLane
	nodeLane
)

type laneID struct {
	kind laneKind
	node string
}

func (id laneID) String() string {
	return [...]string{"steps", "control plane", "OpenStack", "pod kills", "no node", id.node}[id.kind]
}

// A lane is a node, or another place where things happen.
type lane struct {
	id   laneID
	Name string
	// States are the node's own, or the spec's steps. Unrecorded is true of a node that has none.
	States     []bar
	Unrecorded bool
	Rows       []row
	// Undrawn counts the faults and pods that found no row.
	Undrawn int

	// troubled is true if a fault, an outage or a pod that is not Ready in the end makes it worth a look.
	troubled bool
}

// A row has one fault or pod under its name, or several that follow each other.
type row struct {
	Name   string
	Fault  bool
	Shared bool
	// Named is true of a pod that the spec's failure names.
	Named bool
	Bars  []bar
}

type bar struct {
	extent
	Look look
	// Text is written on it, and Title shown on hovering.
	Text, Title string
}

// A trackSpans is the spans of one track, in order.
type trackSpans []span

func (l trackSpans) track() *track { return l[0].track }
func (l trackSpans) last() span    { return l[len(l)-1] }

func (l trackSpans) has(wanted look) bool {
	return slices.ContainsFunc(l, func(s span) bool { return s.look == wanted })
}

func (l trackSpans) troubled() bool {
	switch l.track().subject {
	case aFault:
		return true
	case aNode:
		return l.has(nodeDown)
	case aPod:
		return l.last().look == podUnready || !l.has(podReady) && !l.has(podFinished)
	default:
		return false
	}
}

// probe is true of the label and the pod by which the framework asks what the scheduler has seen.
func (l trackSpans) probe() bool {
	t := l.track()
	return t.probe || t.foreign && t.lane.kind == unboundLane && l.last().look == removed
}

// groupByTrack takes spans by their start, and keeps that order.
func groupByTrack(spans []span) (tracks []trackSpans) {
	places := map[*track]int{}
	for _, each := range spans {
		if _, known := places[each.track]; !known {
			places[each.track] = len(tracks)
			tracks = append(tracks, nil)
		}
		tracks[places[each.track]] = append(tracks[places[each.track]], each)
	}
	return tracks
}

func (s scale) lanes(tracks []trackSpans, named mentions) (lanes []lane) {
	byLane := map[laneID][]trackSpans{}
	for _, each := range tracks {
		byLane[each.track().lane] = append(byLane[each.track().lane], each)
	}
	fromTop := func(a, b laneID) int { return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.node, b.node)) }
	for _, id := range slices.SortedFunc(maps.Keys(byLane), fromTop) {
		lanes = append(lanes, s.lane(id, byLane[id], named))
	}
	return lanes
}

func (s scale) lane(id laneID, tracks []trackSpans, named mentions) lane {
	l := lane{id: id, Name: id.String(), troubled: slices.ContainsFunc(tracks, trackSpans.troubled)}
	bySubject := map[subject][]trackSpans{}
	for _, each := range tracks {
		bySubject[each.track().subject] = append(bySubject[each.track().subject], each)
	}
	for _, own := range slices.Concat(bySubject[aStep], bySubject[aNode]) {
		l.States = append(l.States, s.bars(own)...)
	}
	l.Unrecorded = id.kind == nodeLane && len(l.States) == 0
	l.addRows(s, bySubject[aFault], "fault", nil)
	l.addCalls(s, bySubject[aCall])
	l.addRows(s, bySubject[aPod], "pod", named)
	return l
}

func (l *lane) addRows(s scale, tracks []trackSpans, noun string, named mentions) {
	var rest []trackSpans
	own := 0
	for _, each := range tracks {
		t := each.track()
		if len(tracks) <= maxNamedRows || named[t.name] && own < maxNamedRows {
			l.Rows = append(l.Rows, row{Name: t.label(), Fault: t.subject == aFault, Named: named[t.name], Bars: s.bars(each)})
			own++
		} else {
			rest = append(rest, each)
		}
	}
	rows := packed(rest)
	if len(rows) > maxSharedRows {
		slices.SortStableFunc(rows, func(a, b []trackSpans) int {
			return firstIf(slices.ContainsFunc(a, trackSpans.troubled), slices.ContainsFunc(b, trackSpans.troubled))
		})
		l.Undrawn += len(slices.Concat(rows[maxSharedRows:]...))
		rows = rows[:maxSharedRows]
	}
	for i, sharing := range rows {
		shared := row{Fault: tracks[0].track().subject == aFault, Shared: true, Bars: s.bars(slices.Concat(sharing...))}
		if i == 0 {
			shared.Name = prose.Counted(len(rest), noun)
		}
		l.Rows = append(l.Rows, shared)
	}
}

var podNamespace = regexp.MustCompile(`\S+/`)

// label leaves the namespace out of a kill, since it would leave no space for the pod.
func (t *track) label() string {
	if t.lane.kind == podFaultLane {
		return podNamespace.ReplaceAllString(t.name, "")
	}
	return t.name
}

// packed puts each track in the first row that is free by then.
func packed(tracks []trackSpans) (rows [][]trackSpans) {
	for _, each := range tracks {
		free := slices.IndexFunc(rows, func(row []trackSpans) bool { return row[len(row)-1].last().to < each[0].from })
		if free < 0 {
			free, rows = len(rows), append(rows, nil)
		}
		rows[free] = append(rows[free], each)
	}
	return rows
}

func (l *lane) addCalls(s scale, calls []trackSpans) {
	byService := map[string]trackSpans{}
	for _, call := range calls {
		byService[call.track().name] = append(byService[call.track().name], call...)
	}
	for _, service := range slices.Sorted(maps.Keys(byService)) {
		l.Rows = append(l.Rows, row{Name: "calls to " + service, Bars: s.bars(byService[service])})
	}
}

func (s scale) bars(spans []span) (bars []bar) {
	for _, each := range spans {
		b := bar{extent: s.between(each.from, each.to), Look: each.look, Title: fmt.Sprintf("%s: %s, %s", each.track.name, each.text, each.when())}
		switch {
		case b.width < 5, each.look == nodeUp: // in less, no word fits
		case each.look == faultInForce, each.look == nodeEdited:
			b.Text = each.track.name
		default:
			b.Text = each.text
		}
		bars = append(bars, b)
	}
	return bars
}

func (s span) when() string {
	if s.from == s.to {
		return "at " + clock(s.from)
	}
	return "from " + clock(s.from) + " to " + clock(s.to)
}

// idle is true of a node that was Ready throughout, and on which nothing happened.
func (l lane) idle() bool {
	return l.id.kind == nodeLane && len(l.Rows) == 0 && len(l.States) == 1 && !l.troubled
}

// byInterest puts first the nodes that the spec's outcome names, and then the troubled ones.
func byInterest(lanes []lane, named mentions) {
	slices.SortStableFunc(lanes, func(a, b lane) int {
		return cmp.Or(cmp.Compare(a.id.kind, b.id.kind), firstIf(named[a.Name], named[b.Name]), firstIf(a.troubled, b.troubled))
	})
}
