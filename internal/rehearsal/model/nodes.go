package model

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
)

// CordonTaint is what the node controller adds to a cordoned node.
var CordonTaint = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}

// addNodes gives each node the taints that the node controller, which the twin does not run, is about to.
func (b *builder) addNodes() {
	for _, source := range b.source.Nodes {
		node := source.DeepCopy()
		node.ObjectMeta = bareMeta(node.ObjectMeta)
		SetTaint(node, CordonTaint, node.Spec.Unschedulable)
		if !objects.NodeReady(node) {
			b.adjusted.add("nodes that are not Ready left as they are", node.Name)
			if !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeUnreachable }) {
				SetTaint(node, corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}, true)
			}
		}
		b.Nodes = append(b.Nodes, node)
		b.nodes[node.Name] = node
	}
	for _, source := range b.source.CSINodes {
		b.CSINodes[source.Name] = &storagev1.CSINode{ObjectMeta: bareMeta(source.ObjectMeta), Spec: source.Spec}
	}
}

// SetTaint adds or removes a taint.
func SetTaint(node *corev1.Node, taint corev1.Taint, present bool) {
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(other corev1.Taint) bool { return other.MatchTaint(&taint) })
	if present {
		node.Spec.Taints = append(node.Spec.Taints, taint)
	}
}

// IsControlPlane goes by either of kubeadm's labels.
func IsControlPlane(node *corev1.Node) bool {
	_, old := node.Labels[objects.MasterRole]
	_, current := node.Labels[objects.ControlPlaneRole]
	return old || current
}

// Zone is empty for a node in none.
func Zone(node *corev1.Node) string {
	if zone := node.Labels[corev1.LabelTopologyZone]; zone != "" {
		return zone
	}
	return node.Labels[corev1.LabelFailureDomainBetaZone]
}
