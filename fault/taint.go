package fault

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/journal"
)

// Taint adds a taint to a node. As with "kubectl taint --overwrite", one with the same key and effect is replaced.
func Taint(node string, taint corev1.Taint) Fault {
	return edit(fmt.Sprintf("taint %s with %s", node, taint.ToString()), node, func(current *corev1.Node) []journal.Change {
		change := &journal.Taint{Key: taint.Key, Effect: taint.Effect, After: &taint.Value}
		for _, existing := range current.Spec.Taints {
			if existing.MatchTaint(&taint) {
				change.Before = &existing.Value
			}
		}
		return []journal.Change{{Node: node, Taint: change}}
	})
}

// Untaint removes from a node every taint with the key.
func Untaint(node, key string) Fault {
	return untaint(node, key, func(taint corev1.Taint) bool { return taint.Key == key })
}

// RemoveTaint removes from a node the one taint with that key and effect.
func RemoveTaint(node string, taint corev1.Taint) Fault {
	return untaint(node, taint.ToString(), func(existing corev1.Taint) bool { return existing.MatchTaint(&taint) })
}

func untaint(node, which string, chosen func(corev1.Taint) bool) Fault {
	return edit(fmt.Sprintf("remove the taint %s from %s", which, node), node, func(current *corev1.Node) []journal.Change {
		var changes []journal.Change
		for _, existing := range current.Spec.Taints {
			if chosen(existing) {
				changes = append(changes, journal.Change{
					Node: node, Taint: &journal.Taint{Key: existing.Key, Effect: existing.Effect, Before: &existing.Value},
				})
			}
		}
		return changes
	})
}
