package when

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/history/judge"
	"github.com/shakedown/shakedown/reports"
)

// nodeTurns is the first change of a node from not matching to matching.
func nodeTurns(node, state string, match func(*reports.Node) bool) Moment {
	return Moment{what: node + " " + state, find: func(history reports.History, from int) int {
		matched := true
		for i, entry := range history {
			if entry.Node == nil || entry.Node.Name != node {
				continue
			}
			if match(entry.Node) && !matched && i >= from {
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

// Heartbeat is the node's first lease renewal or status report.
func Heartbeat(node string) Moment {
	return first(node+" sends a heartbeat", func(entry reports.Entry) bool { return judge.Heartbeat(entry) == node })
}

// LastHeartbeat is the node's last lease renewal or status report before NotReady, or so far.
func LastHeartbeat(node string) Moment {
	return Moment{what: "the last heartbeat of " + node, find: func(history reports.History, from int) int {
		if i := NotReady(node).find(history, from); i >= 0 {
			history = history[:i]
		}
		return lastIndex(history, from, func(entry reports.Entry) bool { return judge.Heartbeat(entry) == node })
	}}
}
