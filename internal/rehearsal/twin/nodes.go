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

// Edit changes a node's labels or spec, and reports whether that made any difference. Kubernetes knows of it by the next Checkpoint.
func (t *Twin) Edit(name string, edit func(*corev1.Node)) (changed bool) {
	edited := t.nodes[name].DeepCopy()
	edit(edited)
	if equality.Semantic.DeepEqual(t.nodes[name], edited) {
		return false
	}
	t.touchDaemonSets()
	t.changeNode(name, edit)
	return true
}

// Taint taints the nodes, and for the taint of a cordon also cordons them. The scheduler knows before it places another pod.
func (t *Twin) Taint(ctx context.Context, taint corev1.Taint, names ...string) error {
	for _, name := range names {
		t.changeNode(name, func(node *corev1.Node) {
			node.Spec.Unschedulable = node.Spec.Unschedulable || taint == objects.CordonTaint
			objects.SetTaint(node, taint, true)
		})
	}
	return t.awaitSchedulerOrPostpone(ctx)
}

// RestoreTaints gives a node the taints and the cordon that it had at the checkpoint.
func (t *Twin) RestoreTaints(ctx context.Context, name string) error {
	restore := func(node *corev1.Node) { node.Spec = *t.Original(name).Spec.DeepCopy() }
	if cordonUnwritten := t.postponed && t.lastWritten[name] != nil; cordonUnwritten {
		t.changeNode(name, restore)
		return nil
	}
	// A Pending pod is tried at once, and must find the node as the drain has left it.
	if err := t.writeNodes(ctx); err != nil {
		return err
	}
	t.changeNode(name, restore)
	return t.writeNodes(ctx)
}

// Original returns a node as it was at the checkpoint, or nil. It must not be changed.
func (t *Twin) Original(name string) *corev1.Node { return t.saved.nodes[name] }

// noteNode takes nil for one that is gone.
func (t *Twin) noteNode(name string, node *corev1.Node) {
	t.recordNode(t.nodes[name], node)
	t.nodes[name] = node
	t.capacity.SetNode(name, node)
	if node == nil {
		delete(t.nodes, name)
		delete(t.lastWritten, name)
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
	if node.Status.Allocatable != nil { // the view keeps all of it
		created.Status.Allocatable = node.Status.Allocatable
	}
	return created, ctrlclient.IgnoreAlreadyExists(err)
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
		t.changeNode(name, func(node *corev1.Node) {
			objects.SetTaint(node, corev1.Taint{Key: objects.UnreachableTaint.Key, Effect: corev1.TaintEffectNoSchedule}, true)
			objects.SetTaint(node, objects.UnreachableTaint, true)
			node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
		})
	}
	if err := t.awaitSchedulerOrPostpone(ctx); err != nil {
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
