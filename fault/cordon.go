package fault

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/journal"
)

// Cordon marks a node unschedulable. Undoing it is an uncordon.
func Cordon(node string) Fault {
	return edit("cordon "+node, node, func(current *corev1.Node) []journal.Change {
		return []journal.Change{{Node: node, Cordon: &journal.Cordon{Before: current.Spec.Unschedulable, After: true}}}
	})
}
