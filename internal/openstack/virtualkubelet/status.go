package virtualkubelet

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/openstack/zun"
)

// unknownExit is what a kubelet reports of a container whose end it did not see. Zun keeps no exit codes.
const unknownExit = 137

// observe returns the status of a pod that has a capsule.
func observe(pod *corev1.Pod, capsule *zun.Capsule, hasRun bool) corev1.PodStatus {
	stopped := capsule.Status == zun.Stopped || len(capsule.Containers) > 0 &&
		!slices.ContainsFunc(capsule.Containers, func(container zun.Container) bool { return container.Status != zun.Stopped })
	switch {
	case capsule.Broken() && hasRun:
		return failed(pod, obstacle{reasonError, cmp.Or(capsule.Reason, "the capsule is "+capsule.Status)})
	case capsule.Broken():
		return waiting(pod, obstacle{reasonError, cmp.Or(capsule.Reason, "the capsule is "+capsule.Status)})
	case stopped && capsule.Status != zun.Creating && pod.Spec.RestartPolicy != corev1.RestartPolicyAlways:
		return failed(pod, obstacle{reasonStopped, "the capsule has stopped, and Zun does not say whether it succeeded"})
	case capsule.Status != zun.Running && !hasRun:
		return waiting(pod, obstacle{reason: reasonCreating})
	default:
		return running(pod, capsule)
	}
}

func running(pod *corev1.Pod, capsule *zun.Capsule) corev1.PodStatus {
	status := describe(pod, corev1.PodRunning, obstacle{}, func(container *corev1.Container, status *corev1.ContainerStatus) {
		actual := counterpart(pod, container, capsule)
		status.ContainerID = "zun://" + actual.UUID
		switch {
		case runsFirst(pod, container):
			status.Ready, status.State = true, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed"}}
		case capsule.Status == zun.Running && actual.Status == zun.Running:
			status.Ready = true
			if status.State.Running == nil {
				status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now()}}
			}
		default:
			status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{
				Reason: reasonStopped, Message: fmt.Sprintf("the capsule is %s, and this container %s", capsule.Status, cmp.Or(actual.Status, "is not in it")),
			}}
		}
	})
	status.PodIPs = nil
	for _, ip := range capsule.IPs() {
		status.PodIPs = append(status.PodIPs, corev1.PodIP{IP: ip})
		status.PodIP = status.PodIPs[0].IP
	}
	return status
}

func waiting(pod *corev1.Pod, cause obstacle) corev1.PodStatus {
	status := describe(pod, corev1.PodPending, cause, func(_ *corev1.Container, status *corev1.ContainerStatus) {
		status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: cause.reason, Message: cause.message}}
	})
	if cause.reason == reasonCreating {
		status.Reason = "" // all is well
	}
	return status
}

func failed(pod *corev1.Pod, cause obstacle) corev1.PodStatus {
	return describe(pod, corev1.PodFailed, cause, func(_ *corev1.Container, status *corev1.ContainerStatus) {
		if status.State.Terminated == nil {
			status.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: unknownExit, Reason: cause.reason, FinishedAt: now()}}
		}
	})
}

// describe builds on the pod's present status, so that times and other writers' conditions stay as they are.
func describe(pod *corev1.Pod, phase corev1.PodPhase, cause obstacle, update func(*corev1.Container, *corev1.ContainerStatus)) corev1.PodStatus {
	status := *pod.Status.DeepCopy()
	status.Phase, status.Reason, status.Message = phase, cause.reason, cause.message
	status.StartTime = cmp.Or(status.StartTime, new(now()))

	ready := phase == corev1.PodRunning
	each := func(containers []corev1.Container, before []corev1.ContainerStatus) (after []corev1.ContainerStatus) {
		for i := range containers {
			current := corev1.ContainerStatus{Name: containers[i].Name, Image: containers[i].Image}
			previous := slices.IndexFunc(before, func(old corev1.ContainerStatus) bool { return old.Name == current.Name })
			if previous >= 0 {
				current = before[previous]
			}
			current.Ready = false
			update(&containers[i], &current)
			current.Started = new(current.State.Running != nil)
			ready = ready && current.Ready
			after = append(after, current)
		}
		return after
	}
	status.InitContainerStatuses = each(pod.Spec.InitContainers, status.InitContainerStatuses)
	status.ContainerStatuses = each(pod.Spec.Containers, status.ContainerStatuses)

	setCondition(&status, corev1.PodScheduled, true)
	setCondition(&status, corev1.PodInitialized, phase != corev1.PodPending || len(pod.Spec.InitContainers) == 0)
	setCondition(&status, corev1.ContainersReady, ready)
	setCondition(&status, corev1.PodReady, ready && gatesOpen(pod))
	return status
}

func gatesOpen(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		return !slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
			return condition.Type == gate.ConditionType && condition.Status == corev1.ConditionTrue
		})
	})
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool) {
	wanted := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: now()}
	if holds {
		wanted.Status = corev1.ConditionTrue
	}
	switch i := slices.IndexFunc(status.Conditions, func(condition corev1.PodCondition) bool { return condition.Type == kind }); {
	case i < 0:
		status.Conditions = append(status.Conditions, wanted)
	case status.Conditions[i].Status != wanted.Status:
		status.Conditions[i] = wanted
	}
}

// counterpart returns the capsule's container that was made for the pod's, or the zero one.
func counterpart(pod *corev1.Pod, container *corev1.Container, capsule *zun.Capsule) zun.Container {
	for _, actual := range slices.Concat(capsule.InitContainers, capsule.Containers) {
		if actual.Environment.Marker == marker(pod, container) {
			return actual
		}
	}
	return zun.Container{}
}

// now is as coarse as the API stores it.
func now() metav1.Time { return metav1.Now().Rfc3339Copy() }
