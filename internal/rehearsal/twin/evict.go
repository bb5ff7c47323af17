package twin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// evictByAPI asks the eviction API once for each pod, and returns how many it refused.
// No replacement starts meanwhile, as none would in the moment that a drain takes to ask.
func (t *Twin) evictByAPI(ctx context.Context, pods []*corev1.Pod) (refused int, _ error) {
	pods, err := t.removeBulkFirst(ctx, pods, func(pod *corev1.Pod) {
		if t.evictInBulk(pod) {
			refused++
		}
	})
	if err != nil {
		return 0, err
	}
	for len(pods) > 0 {
		// One pod of a PDB at a time: two would conflict, and the API server then pauses for half a second.
		var round, later []*corev1.Pod
		asked := map[*PDB]bool{}
		for _, pod := range t.Remaining(pods) {
			pdbs := t.PDBsOf(pod)
			if slices.ContainsFunc(pdbs, func(pdb *PDB) bool { return asked[pdb] }) {
				later = append(later, pod)
				continue
			}
			round = append(round, pod)
			for _, pdb := range pdbs {
				asked[pdb] = true
			}
		}
		if err := t.awaitPDBs(ctx, slices.Collect(maps.Keys(asked))); err != nil {
			return 0, err
		}
		more, err := t.evictRound(ctx, round)
		if err != nil {
			return 0, err
		}
		refused += more
		pods = later
	}
	return refused, nil
}

func (t *Twin) evictRound(ctx context.Context, pods []*corev1.Pod) (refused int, _ error) {
	reasons := make([]string, len(pods))
	if err := inParallel(ctx, pods, func(ctx context.Context, i int, pod *corev1.Pod) (err error) {
		reasons[i], err = t.evict(ctx, pod)
		return err
	}); err != nil {
		return 0, err
	}
	var evicted []*corev1.Pod
	charged := map[*PDB]*policyv1.PodDisruptionBudget{}
	for i, pod := range pods {
		if reasons[i] != "" {
			t.recordRefusedEviction(pod, reasons[i])
			continue
		}
		evicted = append(evicted, pod)
		if pdbs := t.PDBsOf(pod); len(pdbs) == 1 && serving(t.pods[pod.UID]) {
			charged[pdbs[0]] = pdbs[0].now
		}
	}
	return len(pods) - len(evicted), t.await(ctx, "the evictions to show", func() bool {
		// Until the PDB has seen a pod go, it would take a StatefulSet's next of that name for the old one.
		maps.DeleteFunc(charged, func(pdb *PDB, before *policyv1.PodDisruptionBudget) bool {
			return pdb.now != before && len(pdb.now.Status.DisruptedPods) == 0
		})
		return len(charged) == 0 && len(t.Remaining(evicted)) == 0
	})
}

func (t *Twin) evict(ctx context.Context, pod *corev1.Pod) (refusal string, _ error) {
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
	}
	err := t.client.PolicyV1().RESTClient().Post().AbsPath("/api/v1").Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
		SubResource("eviction").MaxRetries(0).Body(eviction).Do(ctx).Error()
	status, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case ignoreStale(err) == nil:
		return "", nil
	case answered && (apierrors.IsTooManyRequests(err) || apierrors.IsInternalError(err) && len(t.PDBsOf(pod)) > 1):
		refusal = status.ErrStatus.Message
		if cause, given := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); given {
			refusal += " " + cause.Message
		}
		return refusal, nil
	default:
		return "", fmt.Errorf("evicting %s: %w", nameOf(pod), err)
	}
}

// Delete tells pods to go, whatever their PDBs say. Those on a lost node stay Terminating.
func (t *Twin) Delete(ctx context.Context, pods []*corev1.Pod) error {
	pods, err := t.removeBulkFirst(ctx, pods, func(pod *corev1.Pod) { t.terminateInBulk(pod) })
	if err != nil {
		return err
	}
	if err := inParallel(ctx, pods, func(ctx context.Context, _ int, pod *corev1.Pod) error {
		return t.deletePod(ctx, pod, metav1.NewPreconditionDeleteOptions(string(pod.UID)))
	}); err != nil {
		return err
	}
	if err := t.await(ctx, "the deletions to show", func() bool { return len(t.Remaining(pods)) == 0 }); err != nil {
		return err
	}
	return t.stopCharging(ctx, pods)
}

// ForceDelete removes pods without a word from their kubelets.
func (t *Twin) ForceDelete(ctx context.Context, pods []*corev1.Pod) error {
	if err := t.catchUp(ctx, pods...); err != nil {
		return err
	}
	if err := t.eachPod(ctx, pods, func(ctx context.Context, _ int, pod *corev1.Pod) error { return t.removePod(ctx, pod) }); err != nil {
		return err
	}
	return t.await(ctx, "the deletions to show", func() bool {
		return !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return t.pods[pod.UID] != nil })
	})
}

func (t *Twin) deletePod(ctx context.Context, pod *corev1.Pod, options *metav1.DeleteOptions) error {
	return ignoreStale(t.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *options))
}

// removePod spares a StatefulSet's next pod of that name.
func (t *Twin) removePod(ctx context.Context, pod *corev1.Pod) error {
	if t.bulkOf(pod) != nil {
		t.observe(pod.UID, nil)
		return nil
	}
	return t.deletePod(ctx, pod, &metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
}

// AwaitReplacements gives the controllers and the scheduler their turn, so that replacements are placed in the order of the evictions.
// It starts no pod, and stops none, so it does not wait for a preemption.
func (t *Twin) AwaitReplacements(ctx context.Context) error {
	if err := t.replaceBulk(); err != nil {
		return err
	}
	t.heardAt = time.Now()
	for {
		err := t.awaitUnlessSilent(ctx, t.pause(), "the replacements", func() bool { return t.controllersDone() && t.schedulerAnswered() })
		if !errors.Is(err, errSilent) {
			return err
		}
		if err := t.explainSilence(ctx, err); err != nil {
			return err
		}
	}
}

func (t *Twin) schedulerAnswered() bool {
	for _, pod := range t.unsettled {
		if live(pod) && !bound(pod) && len(pod.Spec.SchedulingGates) == 0 && schedulerSaid(pod) == "" {
			return false
		}
	}
	return true
}
