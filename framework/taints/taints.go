// Package taints matches taints with tolerations, as Kubernetes does.
package taints

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/reports"
)

// NoExecute returns the node's taints that evict pods.
func NoExecute(node *corev1.Node) []corev1.Taint { return objects.NoExecute(node.Spec.Taints) }

// ByCondition reports whether Kubernetes itself sets the taint, for a condition of the node.
func ByCondition(taint corev1.Taint) bool { return objects.ByCondition(taint) }

// Toleration returns a toleration of exactly that key, value and effect.
func Toleration(taint corev1.Taint) corev1.Toleration { return objects.Tolerating(taint) }

// Tolerated reports whether one of the tolerations matches the taint.
func Tolerated(tolerations []corev1.Toleration, taint corev1.Taint) bool {
	return objects.Toleration(tolerations, taint) != nil
}

// ToleratedFor returns how long a pod with the tolerations may stay on a node with the NoExecute taint.
// It returns infinity if there is no limit.
func ToleratedFor(tolerations []corev1.Toleration, taint corev1.Taint) reports.Seconds {
	return objects.Tolerated(tolerations, []corev1.Taint{taint})
}
