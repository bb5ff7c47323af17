package existing

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
)

func down(node *corev1.Node) bool { return objects.CannotHost(node) == objects.NotReady }

func (t *Target) noteReadiness(node *corev1.Node) {
	if down(node) {
		t.Visit.NotReady = append(t.Visit.NotReady, node.Name)
	} else {
		t.upAtFirst = append(t.upAtFirst, node.Name)
	}
}

// LookAtNodesAgain adds to the report the nodes that have gone down or come up since Inspect. It ignores new nodes, which may still be starting.
func (t *Target) LookAtNodesAgain(ctx context.Context) error {
	client, err := connect(t.Access)
	if err != nil {
		return err
	}
	err = each(ctx, client.CoreV1().Nodes().List, func(node *corev1.Node) {
		switch {
		case down(node) && slices.Contains(t.upAtFirst, node.Name):
			t.Visit.NotReady = append(t.Visit.NotReady, node.Name)
			t.Visit.Unsteady = append(t.Visit.Unsteady, node.Name)
		case objects.NodeReady(node) && slices.Contains(t.Visit.NotReady, node.Name):
			t.Visit.Unsteady = append(t.Visit.Unsteady, node.Name)
		}
	})
	if err != nil {
		return fmt.Errorf("cannot see whether the nodes are still Ready: %w", client.explain(err))
	}
	slices.Sort(t.Visit.NotReady)
	return nil
}
