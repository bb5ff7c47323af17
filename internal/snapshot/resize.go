package snapshot

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const resizeSubresource = "resize"

// Resized reports whether a pod of a snapshot may have been resized in place, so that its resources may not be its replacement's.
//
// The answer is exact if the pod came with managedFields. kubectl leaves those out by default, and then any change
// of the spec counts, such as a new image or a removed scheduling gate, because the generation does not tell them apart.
func Resized(pod *corev1.Pod) bool {
	switch {
	case pod.Status.Resize != "" || slices.ContainsFunc(pod.Status.Conditions, isResizeCondition):
		return true
	case len(pod.ManagedFields) > 0:
		return slices.ContainsFunc(pod.ManagedFields, isResizeEntry)
	default:
		return specChanged(pod)
	}
}

// specChanged reads the generation, which pods have since Kubernetes 1.33. It starts at 1, and a deletion also raises it.
func specChanged(pod *corev1.Pod) bool {
	if pod.DeletionTimestamp != nil {
		return pod.Generation > 2
	}
	return pod.Generation > 1
}

func isResizeCondition(condition corev1.PodCondition) bool {
	return condition.Type == corev1.PodResizePending || condition.Type == corev1.PodResizeInProgress
}

func isResizeEntry(entry metav1.ManagedFieldsEntry) bool {
	return entry.Subresource == resizeSubresource
}

// allowManagedFields keeps at most one entry, which tells whether the spec was changed by a resize or by something else.
func allowManagedFields(pod *corev1.Pod) []metav1.ManagedFieldsEntry {
	switch {
	case slices.ContainsFunc(pod.ManagedFields, isResizeEntry):
		return []metav1.ManagedFieldsEntry{{Operation: metav1.ManagedFieldsOperationUpdate, Subresource: resizeSubresource}}
	case len(pod.ManagedFields) > 0 && specChanged(pod):
		return []metav1.ManagedFieldsEntry{{Operation: metav1.ManagedFieldsOperationUpdate}}
	default:
		return nil
	}
}
