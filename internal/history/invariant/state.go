package invariant

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shakedown/shakedown/reports"
)

var never = reports.Seconds(math.Inf(1))

// A clusterState is the objects of a history so far, with their recent past.
type clusterState struct {
	now    reports.Seconds
	serial int
	// lag is how late a change may be seen, and memory how far back a check may look.
	lag, memory reports.Seconds
	// blindUntil is the end of the latest gap, or outage that leaves someone's cache stale.
	blindUntil reports.Seconds

	nodes   map[string]*node
	pods    map[types.UID]*pod
	volumes map[string]*timeline[*reports.Volume]
	// pdbs are by namespace, then name.
	pdbs map[string]map[string]*timeline[*reports.Budget]
	// antiAffine are the pods that have an anti-affinity.
	antiAffine map[types.UID]*pod
	// deletedPods are the deleted pods that are still remembered, oldest first.
	deletedPods []*pod
}

type node struct {
	states       timeline[*reports.Node]
	pods         map[types.UID]*pod
	taintPeriods []taintPeriod
}

type pod struct {
	reports.Pod
	// demands is nil until an entry of the pod has them.
	demands *reports.Demands
	// placed is when it got its node, and freed when it released its capacity.
	placed, freed moment
	// scheduled is false if it had its node when first seen.
	scheduled bool
	// finished is true if it was seen to stop before it was deleted.
	finished bool
	// healthyUntil is never while it counts towards a PDB. drained is the serial of its eviction, or 0.
	healthyUntil reports.Seconds
	drained      int
	deleted      reports.Seconds
}

type moment struct {
	at     reports.Seconds
	serial int
}

var notYet = moment{never, math.MaxInt}

func newClusterState(lag, memory reports.Seconds) clusterState {
	return clusterState{
		lag: lag, blindUntil: -never, memory: memory, nodes: map[string]*node{}, pods: map[types.UID]*pod{}, antiAffine: map[types.UID]*pod{},
		volumes: map[string]*timeline[*reports.Volume]{}, pdbs: map[string]map[string]*timeline[*reports.Budget]{},
	}
}

func (w *clusterState) advance(now reports.Seconds) {
	w.now = now
	w.serial++
	for len(w.deletedPods) > 0 && w.deletedPods[0].deleted < now-w.memory {
		p := w.deletedPods[0]
		w.deletedPods = w.deletedPods[1:]
		delete(w.pods, p.UID)
		delete(w.antiAffine, p.UID)
		delete(w.node(p.Node).pods, p.UID)
	}
}

func (w *clusterState) node(name string) *node {
	if w.nodes[name] == nil {
		w.nodes[name] = &node{pods: map[types.UID]*pod{}}
	}
	return w.nodes[name]
}

func (w *clusterState) setNode(state *reports.Node) {
	n := w.node(state.Name)
	n.noteTaints(state.Taints, w.now, w.memory)
	n.states.add(state, w.now, w.memory)
}

func (w *clusterState) setVolume(state *reports.Volume) {
	in(w.volumes, state.Claim).add(state, w.now, w.memory)
}

func (w *clusterState) setPDB(state *reports.Budget) {
	if w.pdbs[state.Namespace] == nil {
		w.pdbs[state.Namespace] = map[string]*timeline[*reports.Budget]{}
	}
	in(w.pdbs[state.Namespace], state.Name).add(state, w.now, w.memory)
}

// setPod also returns the pod's state before, which is zero for a new one.
func (w *clusterState) setPod(state reports.Pod) (*pod, reports.Pod) {
	p, known := w.pods[state.UID]
	if !known {
		p = &pod{placed: notYet, freed: notYet, healthyUntil: -never}
		w.pods[state.UID] = p
	}
	before, now := p.Pod, moment{w.now, w.serial}
	p.Pod, p.demands = state, cmp.Or(state.Demands, p.demands)
	if state.Node != "" && p.placed == notYet && p.demands != nil {
		p.placed, w.node(state.Node).pods[p.UID] = now, p
		if len(p.demands.PodAntiAffinity) > 0 {
			w.antiAffine[p.UID] = p
		}
	}
	// The pod collector marks a pod as failed without knowing.
	stopped := state.Phase == corev1.PodSucceeded || state.Phase == corev1.PodFailed
	p.finished = p.finished || stopped && !state.Leaving()
	if p.freed == notYet && (state.Deleted || stopped) {
		p.freed = now
	}
	p.healthyUntil = min(p.healthyUntil, w.now)
	if state.Ready && !state.Leaving() {
		p.healthyUntil = never
	}
	if state.Deleted {
		p.deleted, w.deletedPods = w.now, append(w.deletedPods, p)
	}
	return p, before
}

// statesOf returns the states that a pod's node had around an action.
func (w *clusterState) statesOf(p *pod, around action) []*reports.Node {
	return w.node(p.Node).states.during(around.from, around.to)
}

// A timeline is an object's recent states, oldest first.
type timeline[State any] []dated[State]

type dated[State any] struct {
	since reports.Seconds
	state State
}

func in[State any](timelines map[string]*timeline[State], key string) *timeline[State] {
	if timelines[key] == nil {
		timelines[key] = new(timeline[State])
	}
	return timelines[key]
}

func (t *timeline[State]) add(state State, now, memory reports.Seconds) {
	for len(*t) > 1 && (*t)[1].since < now-memory {
		*t = (*t)[1:]
	}
	*t = append(*t, dated[State]{now, state})
}

func (t timeline[State]) during(from, to reports.Seconds) (states []State) {
	for i, each := range t {
		if each.since <= to && (i == len(t)-1 || t[i+1].since >= from) {
			states = append(states, each.state)
		}
	}
	return states
}

// always reports whether there are states, and all of them match.
func always[State any](states []State, match func(State) bool) bool {
	return len(states) > 0 && !slices.ContainsFunc(states, func(state State) bool { return !match(state) })
}
