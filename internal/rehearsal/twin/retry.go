package twin

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/reports"
)

const (
	// backoffLimit is over twice what the twin's scheduler takes to try a pod that is due. No finding rests on it.
	backoffLimit = 5 * time.Second
	queuePoll    = 50 * time.Millisecond
)

// retryPending has Pending pods made anew. An old verdict may be out of date, and nothing shows when the
// scheduler has looked again and found the same; a new pod's verdict cannot be.
// If a new pod finds a node that the scheduler was not going to offer the old one, that is recorded.
func (t *Twin) retryPending(ctx context.Context) error {
	pending := t.replaceablePending()
	if len(pending) == 0 {
		return nil
	}
	t.unseen = true // the probe also follows every change to the pods
	if err := t.awaitScheduler(ctx); err != nil {
		return err
	}
	parked, err := t.awaitParked(ctx)
	if err != nil || t.moves != t.retriedAt {
		return err
	}
	pending, before := t.Remaining(pending), maps.Clone(t.pods)
	if err := inParallel(ctx, pending, func(ctx context.Context, _ int, pod *corev1.Pod) error {
		return t.deletePod(ctx, pod, metav1.NewRVDeletionPrecondition(pod.ResourceVersion))
	}); err != nil {
		return err
	}
	if err := t.awaitChange(ctx, pending); err != nil || !parked {
		return err
	}
	if err := t.quiesce(ctx); err != nil {
		return err
	}
	for _, pod := range pending {
		t.recordMissedRetry(pod, before)
	}
	return nil
}

func (t *Twin) replaceablePending() (pending []*corev1.Pod) {
	tried := map[*model.Group]bool{}
	for _, pod := range t.unsettled.sorted() {
		group := t.GroupOf(pod)
		if bound(pod) || len(pod.Spec.SchedulingGates) > 0 || panicOn(pod) != "" || group == nil || tried[group] || !t.replaces(group, pod) {
			continue
		}
		tried[group] = group.ReplicaSet != nil // whose pods are all alike
		if !t.staysPending(pod) {
			pending = append(pending, pod)
		}
	}
	return pending
}

// staysPending reports whether no node suits the pod, and none did when its predecessor was last made anew. Its verdict then holds.
func (t *Twin) staysPending(pod *corev1.Pod) bool {
	name := pendingName{t.GroupOf(pod), strings.Join(model.Claims(pod), ","), model.NodeMeantFor(pod)}
	before := t.suitedNoNode[name]
	t.suitedNoNode[name] = objects.Unschedulable(pod) != "" && t.suitsNoNode(pod)
	return before && t.suitedNoNode[name]
}

// suitsNoNode does not look at them all again while they are the same.
func (t *Twin) suitsNoNode(pod *corev1.Pod) bool {
	if revision, seen := t.unsuitedAt[pod.UID]; seen && revision == t.capacity.Revision() {
		return true
	}
	if !t.capacity.SuitsNoNode(pod) {
		return false
	}
	t.unsuitedAt[pod.UID] = t.capacity.Revision()
	return true
}

// A pendingName is what a Pending pod has in common with the one that is made in its place.
type pendingName struct {
	group        *model.Group
	claims, node string
}

// awaitParked reports whether the scheduler has put every unschedulable pod aside, to wait for a further event.
// It does not wait for pods that are all due to be tried, since none of those has been overlooked.
func (t *Twin) awaitParked(ctx context.Context) (bool, error) {
	for began := time.Now(); t.moves == t.retriedAt && time.Since(began) < backoffLimit; {
		unschedulable, failing := t.countVerdicts()
		queues, err := t.plane.SchedulerQueues(ctx)
		switch {
		case err != nil: // it may be restarting
		case queues.Parked == 0 || unschedulable == 0:
			return false, nil
		case queues.Parked >= unschedulable && queues.Due <= failing:
			return true, nil
		}
		err = t.awaitUnlessSilent(ctx, queuePoll, "the scheduler's retries", func() bool { return t.moves != t.retriedAt })
		if err != nil && !errors.Is(err, errSilent) {
			return false, err
		}
	}
	return false, nil
}

// countVerdicts counts the Pending pods by what the scheduler said. Those that it fails on are always due.
func (t *Twin) countVerdicts() (unschedulable, failing int) {
	for _, pod := range t.unsettled {
		if objects.Unschedulable(pod) != "" {
			unschedulable++
		} else if objects.SchedulerError(pod) != "" && panicOn(pod) == "" {
			failing++
		}
	}
	return unschedulable, failing
}

// recordMissedRetry looks for a pod that has taken the place of a parked one, and has a node.
func (t *Twin) recordMissedRetry(parked *corev1.Pod, before podSet) {
	// One that we loaded may differ from what its controller makes.
	if t.record == nil || parked.GenerateName == "" || objects.Unschedulable(parked) == "" {
		return
	}
	pods := t.inGroup[t.GroupOf(parked)].sorted()
	if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return before[pod.UID] == nil && bound(pod) }); i >= 0 {
		t.record(reports.Entry{Action: &reports.Action{Verb: reports.MissedRetry, Pods: []types.UID{pods[i].UID}, Detail: objects.Unschedulable(parked)}})
	}
}
