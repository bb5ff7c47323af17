package twin

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
)

// Settle returns once nothing more will happen by itself: each controller has its pods, each pod that can
// start has, and the scheduler has turned down each Pending pod with the cluster as it is now.
func (t *Twin) Settle(ctx context.Context) error {
	for {
		if err := t.quiesce(ctx); err != nil || t.retriedAt == t.moves {
			return err
		}
		t.retriedAt = t.moves
		if err := t.retryPending(ctx); err != nil {
			return err
		}
	}
}

// Serve plays the machines for someone else's commands, until ctx ends.
func (t *Twin) Serve(ctx context.Context) error {
	for {
		var actions []kubeletAction
		err := t.await(ctx, "work", func() bool {
			actions = t.kubeletActions()
			return len(actions) > 0
		})
		if err == nil {
			err = t.perform(ctx, actions)
		}
		if err != nil && !errors.Is(err, errSilent) {
			return err
		}
	}
}

// quiesce does the machines' and the operator's chores until there are none, and Kubernetes has none either.
func (t *Twin) quiesce(ctx context.Context) error {
	for {
		var actions []kubeletAction
		err := t.await(ctx, "the scheduler and the controllers", func() bool {
			actions = t.kubeletActions()
			return len(actions) > 0 || t.controllersDone() && t.schedulerDone()
		})
		switch {
		case errors.Is(err, errSilent) && len(t.touched) > 0 && t.schedulerDone():
			t.giveUpOnControllers()
		case err != nil || len(actions) == 0:
			return err
		default:
			if err := t.perform(ctx, actions); err != nil {
				return err
			}
		}
	}
}

func (t *Twin) controllersDone() bool {
	for group := range t.touched {
		if !t.hasItsPods(group) {
			return false
		}
		delete(t.touched, group)
	}
	return true
}

func (t *Twin) giveUpOnControllers() {
	for group := range t.touched {
		if !t.hasItsPods(group) {
			t.uncontrolled[group] = true
			t.markUnmodelled(group.Workload, "its controller in the twin did not make the pods that it should: see the controller manager's log")
		}
	}
}

func (t *Twin) schedulerDone() bool {
	for _, pod := range t.unsettled {
		preempting := t.Alive(pod.Status.NominatedNodeName) // on a dead node, its victims never go
		if !bound(pod) && len(pod.Spec.SchedulingGates) == 0 && (objects.Unschedulable(pod) == "" || preempting || !live(pod)) {
			return false
		}
	}
	return true
}

// retryPending has Pending pods made anew. An old verdict may be out of date, and nothing shows when the
// scheduler has looked again and found the same; a new pod's verdict cannot be.
func (t *Twin) retryPending(ctx context.Context) error {
	var pending []*corev1.Pod
	tried := map[*model.Group]bool{}
	for _, pod := range t.unsettled.sorted() {
		group := t.GroupOf(pod)
		if bound(pod) || len(pod.Spec.SchedulingGates) > 0 || group == nil || tried[group] || !t.replaces(group, pod) {
			continue
		}
		tried[group] = group.ReplicaSet != nil // whose pods are all alike
		pending = append(pending, pod)
	}
	if len(pending) == 0 {
		return nil
	}
	if err := t.awaitScheduler(ctx); err != nil {
		return err
	}
	pending = slices.DeleteFunc(t.Remaining(pending), bound)
	if err := inParallel(ctx, pending, func(ctx context.Context, _ int, pod *corev1.Pod) error {
		return t.deletePod(ctx, pod, metav1.NewRVDeletionPrecondition(pod.ResourceVersion))
	}); err != nil {
		return err
	}
	return t.awaitChange(ctx, pending)
}
