package twin

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/shakedown/shakedown/internal/controlplane/binaries"
	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/reports"
)

// checkpoint is the state that Reset goes back to. The pods are kept apart, in the view's toPutBack.
type checkpoint struct {
	nodes map[string]*corev1.Node
	moves int
}

// Checkpoint settles the twin, and makes that the state which Reset goes back to.
func (t *Twin) Checkpoint(ctx context.Context) error {
	if err := t.awaitScheduler(ctx); err != nil {
		return err
	}
	err := t.Settle(ctx)
	t.saveCheckpoint()
	return err
}

func (t *Twin) saveCheckpoint() {
	t.saved = checkpoint{maps.Clone(t.nodes), t.moves}
	// A Pending pod is made anew even if it does not change.
	unplaced := podSet{}
	for uid := range t.toPutBack {
		pod := t.pods[uid]
		put(unplaced, uid, pod, pod != nil && !inPlace(pod, pod))
	}
	t.toPutBack = unplaced
	t.retriedAt = t.moves
	clear(t.bypassed)
	clear(t.suitedNoNode)
	clear(t.unsuitedAt)
}

// Reset brings back the nodes that were lost or replaced, and puts every pod where it was. The controllers then start anew.
func (t *Twin) Reset(ctx context.Context) error { return t.reset(ctx, reports.Kill) }

// UndoLoss is a Reset that only pauses the controllers, which is much faster. No eviction may follow it,
// since a PodDisruptionBudget can go through the counts that it has missed at any later moment.
func (t *Twin) UndoLoss(ctx context.Context) error { return t.reset(ctx, reports.Freeze) }

// differences are those of the pods from the checkpoint.
type differences struct {
	// strays are new, or not as they were. missing are bound pods to make again, and pending unbound ones.
	strays, missing, pending []*corev1.Pod
	// unready pods differ only in their status.
	unready []kubeletAction
}

func (t *Twin) differences() (d differences) {
	for uid, before := range t.toPutBack {
		now := t.pods[uid]
		if inPlace(before, now) {
			if serving(before) != serving(now) {
				d.unready = append(d.unready, t.setStatus(now, before.Status))
			}
			continue
		}
		if now != nil {
			d.strays = append(d.strays, now)
		}
		if bound(before) {
			d.missing = append(d.missing, asNew(before))
		} else if before != nil {
			d.pending = append(d.pending, asNew(before))
		}
	}
	return d
}

func inPlace(before, now *corev1.Pod) bool {
	return bound(before) && live(now) && (before == now || maps.Equal(before.Labels, now.Labels) && started(before) == started(now))
}

func (t *Twin) reset(ctx context.Context, halt reports.Outage) error {
	if t.moves == t.saved.moves {
		return nil
	}
	changed := t.differences()
	if t.wouldConfuseAController(changed) {
		halt = reports.Kill
	}
	// Running, the controllers would answer each of these changes.
	if err := t.plane.Halt(binaries.ControllerManager, halt); err != nil {
		return err
	}
	if err := t.putBack(ctx, changed); err != nil {
		return err
	}
	t.saveCheckpoint()
	if err := t.plane.Resume(ctx, binaries.ControllerManager); err != nil {
		return err
	}
	if err := t.refreshQuotas(ctx, slices.Collect(maps.Keys(t.model.Quotas))...); err != nil {
		return err
	}
	if err := t.quiesce(ctx); err != nil {
		return err
	}
	if halt == reports.Freeze {
		return t.Reset(ctx) // which does nothing unless a pod has moved since
	}
	t.saveCheckpoint()
	return nil
}

// wouldConfuseAController reports whether one that sees the changes in their order could answer any by making a pod.
// A ReplicaSet cannot, since it gets the old pod back before it loses the new one. A StatefulSet finds the name taken.
func (t *Twin) wouldConfuseAController(changed differences) bool {
	sameNodes := maps.EqualFunc(t.saved.nodes, t.nodes, func(before, now *corev1.Node) bool { return before.UID == now.UID })
	ofADaemonSet := func(pod *corev1.Pod) bool { return t.GroupOf(pod).DaemonSet != nil }
	return !sameNodes || slices.ContainsFunc(changed.pending, ofADaemonSet) || slices.ContainsFunc(changed.missing, func(pod *corev1.Pod) bool {
		return ofADaemonSet(pod) || t.GroupOf(pod).ReplicaSet != nil && (!serving(pod) || t.hasNamesake(pod))
	})
}

func (t *Twin) hasNamesake(pod *corev1.Pod) bool {
	return t.inGroup[t.GroupOf(pod)].byName()[pod.Name] != nil
}

// putBack deletes the Pending pods before it frees any capacity, and makes them last, or they would take the others' capacity.
func (t *Twin) putBack(ctx context.Context, changed differences) error {
	var first, later []*corev1.Pod
	for _, pod := range changed.missing {
		if t.hasNamesake(pod) {
			later = append(later, pod)
		} else {
			first = append(first, pod)
		}
	}
	isGone := func(pod *corev1.Pod) bool { return t.pods[pod.UID] == nil }
	steps := []func() error{
		func() error { return t.markAsSurplus(ctx, changed.strays) },
		func() error { return t.recreate(ctx, first) },
		func() error { return t.ForceDelete(ctx, slices.DeleteFunc(slices.Clone(changed.strays), bound)) },
		func() error { return t.ForceDelete(ctx, slices.DeleteFunc(changed.strays, isGone)) },
		func() error { return t.recreate(ctx, later) },
		func() error { return t.perform(ctx, changed.unready) },
		func() error { return t.resetNodes(ctx) },
		func() error { return t.recreate(ctx, changed.pending) },
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// markAsSurplus makes the pods those that their ReplicaSets would delete first, even beside one that has yet to start.
func (t *Twin) markAsSurplus(ctx context.Context, pods []*corev1.Pod) error {
	var actions []kubeletAction
	for _, pod := range pods {
		if group := t.GroupOf(pod); group == nil || group.ReplicaSet == nil || !live(pod) || !bound(pod) || t.bulkOf(pod) != nil {
			continue
		}
		marked := *pod
		marked.Annotations = labels.Merge(pod.Annotations, labels.Set{corev1.PodDeletionCost: "-1"})
		actions = append(actions, kubeletAction{pod, t.setStatus(&marked, corev1.PodStatus{Phase: corev1.PodPending}).do})
	}
	return t.perform(ctx, actions)
}

func (t *Twin) resetNodes(ctx context.Context) error {
	for name, node := range t.nodes {
		if before := t.saved.nodes[name]; before != nil && before.UID == node.UID {
			continue
		}
		if err := t.Remove(ctx, name); err != nil {
			return err
		}
	}
	for name, before := range t.saved.nodes {
		now := t.nodes[name]
		if now == before || now != nil && equality.Semantic.DeepEqual(before.Spec, now.Spec) && objects.NodeReady(before) == objects.NodeReady(now) {
			continue
		}
		if now == nil {
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: before.Labels}, Spec: before.Spec, Status: before.Status}
			created, err := t.createNode(ctx, node, name)
			if err != nil {
				return err
			}
			t.noteNode(name, created)
			t.touchDaemonSets()
		}
		t.changeNode(name, func(node *corev1.Node) { node.Spec, node.Status.Conditions = before.Spec, before.Status.Conditions })
	}
	t.touchDaemonSets()
	if t.postponed { // and so it stays, until there is a pod to place
		return nil
	}
	return t.awaitScheduler(ctx)
}

func (t *Twin) recreate(ctx context.Context, pods []*corev1.Pod) error {
	if err := t.catchUp(ctx, pods...); err != nil {
		return err
	}
	created := make([]*corev1.Pod, len(pods))
	if err := t.eachPod(ctx, pods, func(ctx context.Context, i int, pod *corev1.Pod) (err error) {
		created[i], err = t.createPod(ctx, pod)
		return err
	}); err != nil {
		return err
	}
	return t.await(ctx, "the pods that were put back to show", func() bool {
		return !slices.ContainsFunc(created, func(pod *corev1.Pod) bool { return t.pods[pod.UID] == nil || started(pod) && !started(t.pods[pod.UID]) })
	})
}

// asNew returns a copy that can be created.
func asNew(pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	pod.ObjectMeta = metav1.ObjectMeta{
		Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels, Annotations: pod.Annotations, OwnerReferences: pod.OwnerReferences,
	}
	model.Unmerge(&pod.Spec)
	return pod
}
