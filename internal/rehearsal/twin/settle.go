package twin

import (
	"cmp"
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
)

// Settle returns once nothing more will happen by itself: each controller has its pods or is refused them, each pod that
// can start has, and the scheduler has found each Pending pod unschedulable with the cluster as it is now.
func (t *Twin) Settle(ctx context.Context) error {
	// An error of the scheduler's may be a passing one, so it counts only once a second pod has had it.
	errorsConfirmed := false
	for {
		if err := t.quiesce(ctx); err != nil {
			return err
		}
		if t.retriedAt == t.moves && (errorsConfirmed || !t.SchedulerFails()) {
			return nil
		}
		errorsConfirmed = t.retriedAt == t.moves
		t.retriedAt = t.moves
		if err := t.retryPending(ctx); err != nil {
			return err
		}
	}
}

// SchedulerFails reports whether the scheduler has answered any Pending pod with an error.
func (t *Twin) SchedulerFails() bool {
	for _, pod := range t.unsettled {
		if objects.SchedulerError(pod) != "" {
			return true
		}
	}
	return false
}

// Serve simulates the kubelets for someone else's commands, until ctx ends.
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

// quiesce does what the kubelets and operators would, until they have nothing left to do, and neither has Kubernetes.
func (t *Twin) quiesce(ctx context.Context) error {
	if err := t.replaceBulk(); err != nil {
		return err
	}
	t.heardAt = time.Now()
	revoked := map[*model.Group]int{}
	for {
		var actions []kubeletAction
		err := t.awaitUnlessSilent(ctx, t.pause(), "the scheduler and the controllers", func() bool {
			actions = t.kubeletActions()
			return len(actions) > 0 || t.controllersDone() && t.schedulerDone()
		})
		switch {
		case errors.Is(err, errSilent):
			err = t.explainSilence(ctx, err)
		case err == nil && t.mustCatchUp(podsOf(actions)...):
			err = t.awaitScheduler(ctx)
		case err == nil && len(actions) > 0:
			err = t.performWithinQuota(ctx, actions, revoked)
		case err == nil:
			var lifted bool
			if lifted, err = t.recheckRefusals(ctx); !lifted {
				return err
			}
		}
		if err != nil {
			return err
		}
	}
}

// pause only says when to ask why a controller has not acted. It grows with the silence.
func (t *Twin) pause() time.Duration {
	return min(max(admissionPause, time.Since(t.heardAt)), time.Second)
}

// explainSilence returns the error only if the scheduler has been silent past the limit.
func (t *Twin) explainSilence(ctx context.Context, silent error) error {
	switch {
	case time.Since(t.heardAt) < t.silenceLimit:
		return t.askAdmission(ctx)
	case len(t.touched) > 0 && t.schedulerDone():
		t.giveUpOnControllers()
		t.heardAt = time.Now()
		return nil
	default:
		return silent
	}
}

func (t *Twin) controllersDone() bool {
	for group := range t.touched {
		if t.isAwaited(group) {
			return false
		}
		delete(t.touched, group)
	}
	return true
}

// isAwaited reports whether the group's controller has yet to create or delete a pod, and can.
func (t *Twin) isAwaited(group *model.Group) bool {
	return t.notAdmitted[group] == "" && !t.hasItsPods(group)
}

func (t *Twin) giveUpOnControllers() {
	for group := range t.touched {
		if t.isAwaited(group) {
			t.uncontrolled[group] = true
			t.markUnmodelled(group.Workload, "its controller in the twin did not make the pods that it should: see the controller manager's log")
		}
	}
}

func (t *Twin) schedulerDone() bool {
	for _, pod := range t.unsettled {
		preempting := t.Alive(pod.Status.NominatedNodeName) // on a dead node, its victims never go
		if !bound(pod) && len(pod.Spec.SchedulingGates) == 0 && (schedulerSaid(pod) == "" || preempting || !live(pod)) {
			return false
		}
	}
	return true
}

// schedulerSaid is empty until the scheduler has found the pod unschedulable, or failed on it.
func schedulerSaid(pod *corev1.Pod) string {
	return cmp.Or(objects.Unschedulable(pod), objects.SchedulerError(pod))
}
