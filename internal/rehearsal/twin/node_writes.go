package twin

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// changeNode edits a node in the view. The API server learns of it at the next writeNodes, unless it has been undone by then.
func (t *Twin) changeNode(name string, edit func(*corev1.Node)) {
	if t.lastWritten[name] == nil {
		t.lastWritten[name] = t.nodes[name]
	}
	node := t.nodes[name].DeepCopy()
	edit(node)
	t.noteNode(name, node)
}

// writeNodes gives the API server the nodes of the view, less what the pods in bulk take of each.
// A cordon must come first, or its node would seem to have room. So the end of one needs a write of its own.
func (t *Twin) writeNodes(ctx context.Context) error {
	outdated := t.capacity.Outdated()
	for _, name := range slices.Sorted(maps.Keys(t.lastWritten)) {
		written, node := t.lastWritten[name], t.nodes[name]
		if !equality.Semantic.DeepEqual(written.Status.Conditions, node.Status.Conditions) {
			outdated.Insert(name)
		}
		if maps.Equal(written.Labels, node.Labels) && equality.Semantic.DeepEqual(written.Spec, node.Spec) {
			continue
		}
		if err := t.writeNode(ctx, t.client.CoreV1().Nodes().Update, node); err != nil {
			return err
		}
	}
	clear(t.lastWritten)
	for _, name := range sets.List(outdated) {
		if err := t.writeNode(ctx, t.client.CoreV1().Nodes().UpdateStatus, t.capacity.Show(t.nodes[name])); err != nil {
			return err
		}
	}
	return nil
}

type nodeUpdate func(context.Context, *corev1.Node, metav1.UpdateOptions) (*corev1.Node, error)

func (t *Twin) writeNode(ctx context.Context, update nodeUpdate, node *corev1.Node) error {
	written, err := update(ctx, node, metav1.UpdateOptions{})
	if err != nil {
		return err
	}
	written.Status = t.nodes[node.Name].Status // which has all its capacity, and may be yet to be written
	t.nodes[node.Name], t.unseen = written, true
	return nil
}

// awaitSchedulerOrPostpone postpones it, in a twin with pods in bulk, until Kubernetes has a pod to act on.
// A node that has only those is then drained or lost, and brought back, without a write.
func (t *Twin) awaitSchedulerOrPostpone(ctx context.Context) error {
	if len(t.bulk) == 0 || t.hasAPodToPlace() {
		return t.awaitScheduler(ctx)
	}
	t.postponed = true
	return nil
}

// hasAPodToPlace reports whether one is Pending that the scheduler may try again, and find a node for, at any moment.
func (t *Twin) hasAPodToPlace() bool {
	for _, pod := range t.unsettled {
		if !bound(pod) && len(pod.Spec.SchedulingGates) == 0 && !t.suitsNoNode(pod) {
			return true
		}
	}
	return false
}

// mustCatchUp reports whether a postponed awaitScheduler has to come before Kubernetes acts on any of the pods.
func (t *Twin) mustCatchUp(pods ...*corev1.Pod) bool {
	return t.postponed && slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return t.bulkOf(pod) == nil })
}

func (t *Twin) catchUp(ctx context.Context, pods ...*corev1.Pod) error {
	if !t.mustCatchUp(pods...) {
		return nil
	}
	return t.awaitScheduler(ctx)
}
