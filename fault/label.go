package fault

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/journal"
	"github.com/shakedown/shakedown/internal/kube/objects"
)

// Label sets a label on a node.
func Label(node, key, value string) Fault {
	return relabel(fmt.Sprintf("label %s with %s=%s", node, key, value), node, key, &value)
}

// Unlabel removes a label from a node.
func Unlabel(node, key string) Fault {
	return relabel(fmt.Sprintf("remove the label %s from %s", key, node), node, key, nil)
}

func relabel(name, node, key string, value *string) Fault {
	fault := edit(name, node, func(current *corev1.Node) []journal.Change {
		change := &journal.Label{Key: key, After: value}
		if before, present := current.Labels[key]; present {
			change.Before = &before
		}
		return []journal.Change{{Node: node, Label: change}}
	})
	fault.probe = key == objects.ProbeLabel
	return fault
}
