package fault

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/journal"
)

// A plan returns what to change, given the node as it is.
type plan func(*corev1.Node) []journal.Change

func edit(name, node string, plan plan) Fault {
	return Fault{
		name:        name,
		findTargets: at(journal.Change{Node: node}),
		inject: func(ctx context.Context, i *Injector, name string, _ []journal.Change) error {
			return i.editNode(ctx, name, node, plan)
		},
	}
}

func (i *Injector) editNode(ctx context.Context, name, node string, plan plan) error {
	changed, err := i.journal.EditNode(ctx, i.client, name, node, plan)
	if err == nil && !changed {
		return ErrNoEffect
	}
	return err
}
