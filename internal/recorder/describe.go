package recorder

import (
	"slices"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/shakedown/shakedown/internal/objects"
	"github.com/shakedown/shakedown/reports"
)

func describePod(object runtime.Object, deleted bool) (reports.Entry, bool) {
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return reports.Entry{}, false
	}
	return reports.Entry{Pod: &reports.Pod{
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
		Terminating: pod.DeletionTimestamp != nil,
		Deleted:     deleted,
	}}, true
}

// nodeDescriber remembers each node's last report, to tell a heartbeat from someone else's edit.
func nodeDescriber() func(runtime.Object, bool) (reports.Entry, bool) {
	reported := map[string]metav1.Time{}
	return func(object runtime.Object, deleted bool) (reports.Entry, bool) {
		node, ok := object.(*corev1.Node)
		if !ok {
			return reports.Entry{}, false
		}
		before, known := reported[node.Name]
		now := objects.NodeReadiness(node).LastHeartbeatTime
		reported[node.Name] = now
		return reports.Entry{Node: &reports.Node{
			Name:          node.Name,
			Ready:         objects.NodeReady(node),
			Unschedulable: node.Spec.Unschedulable,
			Labels:        node.Labels,
			Taints:        node.Spec.Taints,
			Heartbeat:     known && !now.Equal(&before),
			Deleted:       deleted,
		}}, true
	}
}

func describeLease(object runtime.Object, deleted bool) (reports.Entry, bool) {
	lease, ok := object.(*coordinationv1.Lease)
	if !ok || deleted {
		return reports.Entry{}, false
	}
	return reports.Entry{Lease: &reports.Lease{Node: lease.Name}}, true
}

func describeEvent(object runtime.Object, deleted bool) (reports.Entry, bool) {
	event, ok := object.(*corev1.Event)
	if !ok || deleted {
		return reports.Entry{}, false
	}
	return reports.Entry{Event: &reports.Event{
		Object:    event.InvolvedObject.Kind + "/" + event.InvolvedObject.Name,
		Namespace: event.InvolvedObject.Namespace,
		Reason:    event.Reason,
		Message:   event.Message,
	}}, true
}
