package objects

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// NodeReadiness returns the node's Ready condition, which is zero if it has none.
func NodeReadiness(node *corev1.Node) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{}
}

// NodeReady reports whether the node's Ready condition is true.
func NodeReady(node *corev1.Node) bool { return NodeReadiness(node).Status == corev1.ConditionTrue }

// Virtual reports whether the node stands for a service that runs pods, and not for a machine.
func Virtual(node *corev1.Node) bool {
	return node.Labels[VirtualLabel] == VirtualValue || node.Labels["eks.amazonaws.com/compute-type"] == "fargate" ||
		slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == VirtualTaint.Key })
}

// BeingRemoved reports whether the node is being deleted, or an autoscaler has marked it for that.
func BeingRemoved(node *corev1.Node) bool {
	return node.DeletionTimestamp != nil || slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return slices.Contains([]string{"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption"}, taint.Key)
	})
}

// CannotHost says why the node cannot run a spec's pod whatever that tolerates, as in "not Ready", or is empty.
func CannotHost(node *corev1.Node) string {
	switch system := node.Labels[corev1.LabelOSStable]; {
	case BeingRemoved(node):
		return Leaving
	case !NodeReady(node): // whatever its kind: an upgrade can lose a node where no spec runs
		return NotReady
	case Virtual(node):
		return "virtual"
	case system != "" && system != string(corev1.Linux):
		return "not Linux"
	default:
		return ""
	}
}

// The answers of CannotHost that a node may come to give at any time.
const (
	NotReady = "not Ready"
	Leaving  = "being removed"
)
