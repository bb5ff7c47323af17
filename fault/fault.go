// Package fault breaks nodes and OpenStack on purpose. Each change is written to a journal before it is
// made, is checked to have taken effect, and can be undone without undoing anyone else's.
package fault

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/journal"
)

// A Fault is something to do to a node, or to a service of OpenStack. Making one changes nothing: see Injector.
type Fault struct {
	name          string
	node, service string
	// plan returns what to change, given the node as it is. It is nil for a power cut.
	plan func(*corev1.Node) []journal.Change
}

// String names the fault in the history. Faults with the same name are the same fault.
func (f Fault) String() string { return f.name }

func (f Fault) cutsPower() bool { return f.node != "" && f.plan == nil }

func edit(name, node string, plan func(*corev1.Node) []journal.Change) Fault {
	return Fault{name: name, node: node, plan: plan}
}
