package model

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
)

// stateOf needs evidence to call an unready pod Starting: to take a failing pod for one would hide a stall.
func (b *builder) stateOf(pod *corev1.Pod, group *Group, rollingOut bool) State {
	switch unbound := pod.Spec.NodeName == ""; {
	case objects.Finished(pod):
		return Finished
	case unbound && !isUnschedulable(pod) && b.isYoung(pod) && len(pod.Spec.SchedulingGates) == 0:
		return Starting
	case unbound && b.isYoung(pod):
		return Waiting
	case unbound:
		return Stuck
	case !objects.NodeReady(b.nodes[pod.Spec.NodeName]):
		return Stranded
	case objects.PodReady(pod):
		return Ready
	case pod.DeletionTimestamp != nil:
		return Starting
	case !b.isYoung(pod) || troubled(pod):
		return Failing
	case pod.Status.Phase != corev1.PodRunning || rollingOut || slices.ContainsFunc(group.Pods, b.longReady):
		return Starting
	default:
		return Failing
	}
}

func (b *builder) longReady(pod *Pod) bool { return objects.PodReady(pod.Pod) && !b.isYoung(pod.Pod) }

func troubled(pod *corev1.Pod) bool {
	return slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), func(container corev1.ContainerStatus) bool {
		waiting, ended := container.State.Waiting, container.State.Terminated
		return container.RestartCount > 0 || ended != nil && ended.ExitCode != 0 ||
			waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing"
	})
}

func isUnschedulable(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse
	})
}

// young is how long a pod may take to start before it counts as stuck.
const young = 5 * time.Minute

func (b *builder) isYoung(pod *corev1.Pod) bool {
	return !pod.CreationTimestamp.IsZero() && b.source.TakenAt.Sub(pod.CreationTimestamp.Time) < young
}
