package recorder

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/reports"
)

// podDescriber remembers each pod's demands, to record them only when they change.
func podDescriber() describer {
	recorded := map[types.UID]*reports.Demands{}
	return describing(func(pod *corev1.Pod, deleted bool) reports.Entry {
		state := &reports.Pod{
			Namespace:     pod.Namespace,
			Name:          pod.Name,
			UID:           pod.UID,
			Workload:      pod.Labels[objects.WorkloadLabel],
			Node:          pod.Spec.NodeName,
			Phase:         pod.Status.Phase,
			Unschedulable: objects.Unschedulable(pod),
			Started: slices.ContainsFunc(pod.Status.ContainerStatuses, func(container corev1.ContainerStatus) bool {
				return container.State.Running != nil || container.State.Terminated != nil
			}),
			Ready:       objects.PodReady(pod),
			Disruption:  objects.Disruption(pod),
			Terminating: pod.DeletionTimestamp != nil,
			Deleted:     deleted,
		}
		if now := demands(pod); !equality.Semantic.DeepEqual(now, recorded[pod.UID]) {
			state.Demands, recorded[pod.UID] = now, now
		}
		if deleted {
			delete(recorded, pod.UID)
		}
		return reports.Entry{Pod: state}
	})
}

func demands(pod *corev1.Pod) *reports.Demands {
	d := &reports.Demands{
		Labels:         pod.Labels,
		NodeSelector:   pod.Spec.NodeSelector,
		Tolerations:    pod.Spec.Tolerations,
		Requests:       resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}),
		InitContainers: len(pod.Spec.InitContainers) > 0,
	}
	if owner := metav1.GetControllerOf(pod); owner != nil {
		d.Owner = owner.Kind
	}
	affinity := cmp.Or(pod.Spec.Affinity, &corev1.Affinity{})
	if affinity.NodeAffinity != nil {
		d.NodeAffinity = affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if affinity.PodAffinity != nil {
		d.PodAffinity = affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if affinity.PodAntiAffinity != nil {
		d.PodAntiAffinity = affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	for _, container := range pod.Spec.Containers {
		d.HostPorts = append(d.HostPorts, slices.DeleteFunc(slices.Clone(container.Ports), func(port corev1.ContainerPort) bool { return port.HostPort == 0 })...)
	}
	for _, volume := range pod.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			d.Claims = append(d.Claims, claim.ClaimName)
		}
	}
	return d
}
