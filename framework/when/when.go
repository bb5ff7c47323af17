// Package when names the moments of a history that a measurement runs between.
package when

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/internal/judge"
	"github.com/shakedown/shakedown/reports"
)

// A Moment is something that may have happened.
type Moment struct {
	what  string
	find  func(reports.History) int
	exact bool
}

// Find returns the time of the moment, if the history holds it.
func (m Moment) Find(history reports.History) (reports.Seconds, bool) {
	if i := m.find(history); i >= 0 {
		return history[i].At, true
	}
	return 0, false
}

// Exact is true of a moment that we stamped just before acting, so that nothing it causes can
// come earlier. Any other is seen through a watch, a little after it happened.
func (m Moment) Exact() bool { return m.exact }

func (m Moment) String() string { return m.what }

func first(what string, match func(reports.Entry) bool) Moment {
	return Moment{what: what, find: func(history reports.History) int { return slices.IndexFunc(history, match) }}
}

func lastIndex(history reports.History, match func(reports.Entry) bool) int {
	for i, entry := range slices.Backward(history) {
		if match(entry) {
			return i
		}
	}
	return -1
}

func ownAction(what string, match func(reports.Entry) bool) Moment {
	return Moment{what, func(history reports.History) int { return lastIndex(history, match) }, true}
}

// Step is the latest beginning of the step with that text.
func Step(text string) Moment {
	return ownAction(text, func(entry reports.Entry) bool { return entry.Step == text })
}

// Injected is the latest request to inject the fault.
func Injected(f fault.Fault) Moment { return faultStage(f.String(), f, reports.Injecting) }

// Undone is the latest request to undo the fault.
func Undone(f fault.Fault) Moment { return faultStage("undo "+f.String(), f, reports.Undoing) }

func faultStage(what string, f fault.Fault, stage reports.Stage) Moment {
	return ownAction(what, func(entry reports.Entry) bool {
		return entry.Fault != nil && entry.Fault.Name == f.String() && entry.Fault.Stage == stage
	})
}

func podState(pod corev1.Pod, state string, match func(*reports.Pod) bool) Moment {
	return first(pod.Name+" "+state, func(entry reports.Entry) bool {
		return entry.Pod != nil && entry.Pod.UID == pod.UID && match(entry.Pod)
	})
}

// Stored is when the pod first exists.
func Stored(pod corev1.Pod) Moment {
	return podState(pod, "is stored", func(*reports.Pod) bool { return true })
}

// Bound is when the pod first has a node.
func Bound(pod corev1.Pod) Moment {
	return podState(pod, "is bound", func(state *reports.Pod) bool { return state.Node != "" })
}

// Started is when a container of the pod has first started.
func Started(pod corev1.Pod) Moment {
	return podState(pod, "has started", func(state *reports.Pod) bool { return state.Started })
}

// Ready is when the pod is first Ready.
func Ready(pod corev1.Pod) Moment {
	return podState(pod, "is Ready", func(state *reports.Pod) bool { return state.Ready })
}

// Unready is when the pod first stops being Ready.
func Unready(pod corev1.Pod) Moment {
	return Moment{what: pod.Name + " stops being Ready", find: func(history reports.History) int {
		ready := Ready(pod).find(history)
		if ready < 0 {
			return -1
		}
		if i := podState(pod, "", func(state *reports.Pod) bool { return !state.Ready }).find(history[ready:]); i >= 0 {
			return ready + i
		}
		return -1
	}}
}

// Evicted is when the pod is told to go, however long it then takes to stop.
func Evicted(pod corev1.Pod) Moment {
	return podState(pod, "is evicted", func(state *reports.Pod) bool { return state.Terminating || state.Deleted })
}

// Gone is when the pod no longer exists.
func Gone(pod corev1.Pod) Moment {
	return podState(pod, "is gone", func(state *reports.Pod) bool { return state.Deleted })
}

// Event is the first Kubernetes event about the pod with that reason.
func Event(pod corev1.Pod, reason string) Moment {
	return first(fmt.Sprintf("%s has a %s event", pod.Name, reason), func(entry reports.Entry) bool {
		event := entry.Event
		return event != nil && event.Namespace == pod.Namespace && event.Object == "Pod/"+pod.Name && event.Reason == reason
	})
}

// nodeTurns is the first change of a node from not matching to matching.
func nodeTurns(node, state string, match func(*reports.Node) bool) Moment {
	return Moment{what: node + " " + state, find: func(history reports.History) int {
		matched := true
		for i, entry := range history {
			if entry.Node == nil || entry.Node.Name != node {
				continue
			}
			if match(entry.Node) && !matched {
				return i
			}
			matched = match(entry.Node)
		}
		return -1
	}}
}

// NotReady is when the node first stops being Ready.
func NotReady(node string) Moment {
	return nodeTurns(node, "is not Ready", func(state *reports.Node) bool { return !state.Ready })
}

// ReadyAgain is when the node first returns to Ready.
func ReadyAgain(node string) Moment {
	return nodeTurns(node, "is Ready again", func(state *reports.Node) bool { return state.Ready })
}

// Tainted is when the node first gains a taint with that key and effect.
func Tainted(node string, taint corev1.Taint) Moment {
	return nodeTurns(node, "gets the taint "+taint.ToString(), func(state *reports.Node) bool { return has(state, taint) })
}

// Untainted is when the node first goes from having one of the taints to having none of them.
func Untainted(node string, taints ...corev1.Taint) Moment {
	var names []string
	for _, taint := range taints {
		names = append(names, taint.ToString())
	}
	return nodeTurns(node, "is free of "+strings.Join(names, " and "), func(state *reports.Node) bool {
		return !slices.ContainsFunc(taints, func(taint corev1.Taint) bool { return has(state, taint) })
	})
}

func has(node *reports.Node, taint corev1.Taint) bool {
	return slices.ContainsFunc(node.Taints, func(present corev1.Taint) bool { return present.MatchTaint(&taint) })
}

// LastHeartbeat is the node's last lease renewal or status report before NotReady, or so far.
func LastHeartbeat(node string) Moment {
	return Moment{what: "the last heartbeat of " + node, find: func(history reports.History) int {
		if i := NotReady(node).find(history); i >= 0 {
			history = history[:i]
		}
		return lastIndex(history, func(entry reports.Entry) bool { return judge.Heartbeat(entry) == node })
	}}
}
