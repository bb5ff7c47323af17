package twin

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/shakedown/shakedown/internal/rehearsal/model"
)

// A kubeletAction is one write to a pod. A conflict is no error: the pod's new state is on its way.
type kubeletAction struct {
	pod *corev1.Pod
	do  func(context.Context) error
}

func podsOf(actions []kubeletAction) (pods []*corev1.Pod) {
	for _, action := range actions {
		pods = append(pods, action.pod)
	}
	return pods
}

func (t *Twin) perform(ctx context.Context, actions []kubeletAction) error {
	pods := podsOf(actions)
	if err := t.eachPod(ctx, pods, func(ctx context.Context, i int, _ *corev1.Pod) error { return ignoreStale(actions[i].do(ctx)) }); err != nil {
		return err
	}
	return t.awaitChange(ctx, pods)
}

// ignoreStale drops the error of a write that came after another.
func ignoreStale(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// kubeletActions are what the kubelets that are alive would do now.
func (t *Twin) kubeletActions() (kubeletActions []kubeletAction) {
	starting, down := podSet{}, t.downWebhooks()
	failing := map[*model.Group]int{}
	for _, pod := range t.unsettled {
		group := t.GroupOf(pod)
		switch {
		case group == nil:
		case !live(pod) && (t.Alive(pod.Spec.NodeName) || panicOn(pod) != ""):
			kubeletActions = append(kubeletActions, kubeletAction{pod, func(ctx context.Context) error { return t.removePod(ctx, pod) }})
		case !t.Alive(pod.Spec.NodeName):
		case len(labelsOnceRunning(group, pod)) > len(pod.Labels):
			kubeletActions = append(kubeletActions, t.setLabels(pod, labelsOnceRunning(group, pod)))
		case t.refusing(down, pod) == nil && !t.awaitsOperator(group) && !t.attachedElsewhere(pod, starting):
			status := running(true)
			if model := t.failsLike(group, pod, failing[group]); model != nil {
				status = initialStatus(model)
				failing[group]++
			}
			if len(model.Claims(pod)) > 0 {
				starting[pod.UID] = pod
			}
			kubeletActions = append(kubeletActions, t.setStatus(pod, status))
		}
	}
	if len(kubeletActions) > 0 {
		return kubeletActions
	}
	return t.operatorActions()
}

func (t *Twin) setStatus(pod *corev1.Pod, status corev1.PodStatus) kubeletAction {
	return kubeletAction{pod, func(ctx context.Context) error {
		if t.bulkOf(pod) != nil {
			t.observe(pod.UID, withStatus(pod, status))
			return nil
		}
		_, err := t.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, withStatus(pod, status), metav1.UpdateOptions{})
		return err
	}}
}

func (t *Twin) setLabels(pod *corev1.Pod, wanted map[string]string) kubeletAction {
	changed := *pod
	changed.Labels = wanted
	return kubeletAction{pod, func(ctx context.Context) error {
		_, err := t.client.CoreV1().Pods(pod.Namespace).Update(ctx, &changed, metav1.UpdateOptions{})
		return err
	}}
}

// labelsOnceRunning adds those that a StatefulSet's pod of that name had in the snapshot: a role, say, that a PDB selects.
func labelsOnceRunning(group *model.Group, pod *corev1.Pod) map[string]string {
	if group.StatefulSet != nil {
		for _, namesake := range group.Pods {
			if namesake.Name == pod.Name {
				return labels.Merge(namesake.Labels, pod.Labels)
			}
		}
	}
	return pod.Labels
}

// failsLike returns the failing pod that a new one takes after, or nil. A group keeps as many of those as it had.
func (t *Twin) failsLike(group *model.Group, pod *corev1.Pod, alreadyChosen int) *model.Pod {
	if group.Rollout.Broken != nil {
		return group.Rollout.Broken
	}
	if t.failing[group] == 0 {
		return nil
	}
	models := group.In(model.Failing, model.Stuck)
	if group.StatefulSet != nil {
		models = slices.DeleteFunc(models, func(model *model.Pod) bool { return model.Name != pod.Name })
	}
	count := alreadyChosen
	for _, other := range t.inGroup[group] {
		if live(other) && started(other) && !serving(other) && t.Alive(other.Spec.NodeName) {
			count++
		}
	}
	if len(models) == 0 || count >= t.failing[group] && len(group.In(model.Ready, model.Starting)) > 0 {
		return nil
	}
	return &model.Pod{Pod: models[0].Pod, State: model.Failing}
}

// attachedElsewhere reports whether another node holds one of the pod's ReadWriteOnce volumes.
func (t *Twin) attachedElsewhere(pod *corev1.Pod, starting podSet) bool {
	for _, claim := range model.Claims(pod) {
		if storage := t.model.Storage[claim]; storage == nil || !storage.Exclusive {
			continue
		}
		for _, users := range []podSet{t.mounting[claim], starting} {
			for _, other := range users {
				if other.Spec.NodeName != pod.Spec.NodeName && slices.Contains(model.Claims(other), claim) {
					return true
				}
			}
		}
	}
	return false
}

// initialStatus keeps a failing pod's phase, since PDBs protect a Running pod and not a Pending one.
func initialStatus(pod *model.Pod) corev1.PodStatus {
	if pod.State == model.Finished {
		return corev1.PodStatus{Phase: pod.Status.Phase, StartTime: new(metav1.Now())}
	}
	if !bound(pod.Pod) && pod.State != model.Failing {
		return corev1.PodStatus{}
	}
	status := running(pod.State == model.Ready || pod.State == model.Starting)
	if pod.State == model.Failing && pod.Status.Phase == corev1.PodPending {
		status.Phase = corev1.PodPending
	}
	return status
}

func running(ready bool) corev1.PodStatus {
	now := metav1.Now()
	condition := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: now}
	if ready {
		condition.Status = corev1.ConditionTrue
	}
	return corev1.PodStatus{Phase: corev1.PodRunning, StartTime: &now, Conditions: []corev1.PodCondition{condition}}
}

func withStatus(pod *corev1.Pod, status corev1.PodStatus) *corev1.Pod {
	changed := *pod
	changed.Status, changed.ManagedFields = status, nil
	changed.Status.QOSClass = pod.Status.QOSClass
	return &changed
}
