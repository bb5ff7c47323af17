package existing

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/objects"
)

// down holds for virtual and Windows nodes too: no spec runs there, but an upgrade can lose them.
func down(node *corev1.Node) bool { return !objects.NodeReady(node) && !objects.BeingRemoved(node) }

func (t *Target) noteReadiness(node *corev1.Node) {
	if down(node) {
		t.Visit.NotReady = append(t.Visit.NotReady, node.Name)
	} else {
		t.upAtFirst = append(t.upAtFirst, node.Name)
	}
}

// NoteLostNodes adds to the visit the nodes that have gone down since Inspect. One that has come since may still be starting.
func (t *Target) NoteLostNodes(ctx context.Context) error {
	client, err := connect(t.Access)
	if err != nil {
		return err
	}
	if err := each(ctx, client.CoreV1().Nodes().List, func(node *corev1.Node) {
		if down(node) && slices.Contains(t.upAtFirst, node.Name) {
			t.Visit.NotReady = append(t.Visit.NotReady, node.Name)
		}
	}); err != nil {
		return fmt.Errorf("cannot see whether the nodes are still Ready: %w", client.explain(err))
	}
	slices.Sort(t.Visit.NotReady)
	return nil
}
