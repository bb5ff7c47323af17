package twin

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/internal/kube/objects"
)

// Node is nil for one that is not there. It must not be changed.
func (t *Twin) Node(name string) *corev1.Node { return t.nodes[name] }

// Nodes returns them all, by name.
func (t *Twin) Nodes() []*corev1.Node {
	return slices.SortedFunc(maps.Values(t.nodes), func(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
}

// Alive reports whether the node is there, with a kubelet that works.
func (t *Twin) Alive(node string) bool {
	return t.nodes[node] != nil && objects.NodeReady(t.nodes[node])
}

// Edit changes a node's labels or spec, and reports whether that made any difference.
func (t *Twin) Edit(ctx context.Context, name string, edit func(*corev1.Node)) (changed bool, _ error) {
	edited := t.nodes[name].DeepCopy()
	edit(edited)
	if equality.Semantic.DeepEqual(t.nodes[name], edited) {
		return false, nil
	}
	t.touchDaemonSets()
	return true, t.update(ctx, name, edit)
}

// Taint returns once the scheduler knows of it. The taint of a cordon also cordons the nodes.
func (t *Twin) Taint(ctx context.Context, taint corev1.Taint, names ...string) error {
	for _, name := range names {
		if err := t.update(ctx, name, func(node *corev1.Node) {
			node.Spec.Unschedulable = node.Spec.Unschedulable || taint == objects.CordonTaint
			objects.SetTaint(node, taint, true)
		}); err != nil {
			return err
		}
	}
	return t.awaitScheduler(ctx)
}

// RestoreTaints gives a node the taints and the cordon that it had at the checkpoint.
func (t *Twin) RestoreTaints(ctx context.Context, name string) error {
	if err := t.showHeld(ctx); err != nil {
		return err
	}
	return t.update(ctx, name, func(node *corev1.Node) { node.Spec = *t.Original(name).Spec.DeepCopy() })
}

// Original returns a node as it was at the checkpoint, or nil. It must not be changed.
func (t *Twin) Original(name string) *corev1.Node { return t.saved.nodes[name] }

func (t *Twin) update(ctx context.Context, name string, edit func(*corev1.Node)) error {
	node := t.nodes[name].DeepCopy()
	edit(node)
	written, err := t.client.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
	if err == nil {
		t.noteNode(name, asWhole(written, node))
	}
	return err
}

// asWhole gives a node from the API server what pods in bulk take of it.
func asWhole(written, whole *corev1.Node) *corev1.Node {
	if whole.Status.Allocatable != nil {
		written.Status.Allocatable = whole.Status.Allocatable
	}
	return written
}

func (t *Twin) writeStatus(ctx context.Context, node *corev1.Node) (*corev1.Node, error) {
	written, err := t.client.CoreV1().Nodes().UpdateStatus(ctx, t.capacity.Show(node), metav1.UpdateOptions{})
	if err != nil {
		return nil, err
	}
	return asWhole(written, node), nil
}

// noteNode takes nil for one that is gone.
func (t *Twin) noteNode(name string, node *corev1.Node) {
	t.recordNode(t.nodes[name], node)
	t.nodes[name] = node
	t.capacity.SetNode(name, node)
	if node == nil {
		delete(t.nodes, name)
	}
	if node == nil && name == t.marked {
		t.marked = ""
	}
	t.unseen = true
	t.moves++
}

func (t *Twin) touchDaemonSets() {
	for _, group := range t.daemonSets {
		t.touched[group] = true
	}
}

// createNode gives it the attachment limits of the model's node of that name.
func (t *Twin) createNode(ctx context.Context, node *corev1.Node, like string) (*corev1.Node, error) {
	created, err := t.client.CoreV1().Nodes().Create(ctx, t.capacity.Show(node), creating)
	if err != nil {
		return nil, err
	}
	if limits := t.model.CSINodes[like].DeepCopy(); limits != nil {
		limits.Name = node.Name
		_, err = t.client.StorageV1().CSINodes().Create(ctx, limits, creating)
	}
	return asWhole(created, node), ctrlclient.IgnoreAlreadyExists(err)
}

// AddNode adds a node with the static pods and the attachment limits of an original one.
func (t *Twin) AddNode(ctx context.Context, node *corev1.Node, like string) error {
	created, err := t.createNode(ctx, node, like)
	if err != nil {
		return err
	}
	t.noteNode(node.Name, created)
	t.touchDaemonSets()
	for _, pod := range t.staticPods[like] {
		pod = asNew(pod)
		pod.Name, pod.Spec.NodeName = strings.TrimSuffix(pod.Name, "-"+like)+"-"+node.Name, node.Name
		if _, err := t.createPod(ctx, pod); err != nil {
			return err
		}
	}
	return t.awaitScheduler(ctx)
}

// FreeName returns one for a new node, short enough to be a label's value.
func (t *Twin) FreeName(like string) string {
	short, _, _ := strings.Cut(like, ".")
	name := strings.TrimRight(short[:min(len(short), 48)], "-") + "-new"
	for t.nodes[name] != nil || t.saved.nodes[name] != nil {
		name = "new-" + t.next()
	}
	return name
}

// Remove deletes a node, and then its pods.
func (t *Twin) Remove(ctx context.Context, name string) error {
	if err := t.client.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{}); err != nil {
		return err
	}
	t.noteNode(name, nil)
	if err := t.awaitScheduler(ctx); err != nil {
		return err
	}
	return t.ForceDelete(ctx, t.PodsOn(name))
}

// Lose leaves nodes as the node controller does once their grace period is over: tainted, with no pod Ready.
func (t *Twin) Lose(ctx context.Context, names []string) error {
	for _, name := range names {
		if _, err := t.Edit(ctx, name, func(node *corev1.Node) {
			objects.SetTaint(node, corev1.Taint{Key: objects.UnreachableTaint.Key, Effect: corev1.TaintEffectNoSchedule}, true)
			objects.SetTaint(node, objects.UnreachableTaint, true)
		}); err != nil {
			return err
		}
		if err := t.setConditions(ctx, name, []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}); err != nil {
			return err
		}
	}
	if err := t.awaitScheduler(ctx); err != nil {
		return err
	}
	for {
		var actions []kubeletAction
		for _, name := range names {
			for _, pod := range t.PodsOn(name) {
				if serving(pod) {
					actions = append(actions, t.setStatus(pod, running(false)))
				}
			}
		}
		if err := t.perform(ctx, actions); err != nil || len(actions) == 0 {
			return err
		}
	}
}

func (t *Twin) setConditions(ctx context.Context, name string, conditions []corev1.NodeCondition) error {
	node := t.nodes[name].DeepCopy()
	node.Status.Conditions = conditions
	node, err := t.writeStatus(ctx, node)
	if err == nil {
		t.noteNode(name, node)
	}
	return err
}
