package model

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
)

// addNodes gives each node the taints that the node controller, which the twin does not run, is about to.
func (b *builder) addNodes() {
	for _, source := range b.source.Nodes {
		node := source.DeepCopy()
		node.ObjectMeta = bareMeta(node.ObjectMeta)
		objects.SetTaint(node, objects.CordonTaint, node.Spec.Unschedulable)
		if !objects.NodeReady(node) {
			b.adjusted.add("nodes that are not Ready left as they are", node.Name)
			if !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeUnreachable }) {
				objects.SetTaint(node, corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}, true)
			}
		}
		b.Nodes = append(b.Nodes, node)
		b.nodes[node.Name] = node
	}
	for _, source := range b.source.CSINodes {
		b.CSINodes[source.Name] = &storagev1.CSINode{ObjectMeta: bareMeta(source.ObjectMeta), Spec: source.Spec}
	}
}
