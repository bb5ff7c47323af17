// Package poddefaults sets the priority, resources, security context and nodes of a spec's pods, so that they are safe in a shared cluster.
package poddefaults

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RestrictToNodes keeps the pod on those of the nodes that its own rules allow. It goes by their names, which the scheduler,
// from 1.24, looks at before all else. So no other node is counted in its reasons, and no new one can help.
func RestrictToNodes(pod *corev1.PodSpec, nodes []string) {
	if pod.NodeName != "" || len(nodes) == 0 {
		return
	}
	if pod.Affinity == nil {
		pod.Affinity = &corev1.Affinity{}
	}
	if pod.Affinity.NodeAffinity == nil {
		pod.Affinity.NodeAffinity = &corev1.NodeAffinity{}
	}
	own := []corev1.NodeSelectorTerm{{}}
	if required := pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		own = required.NodeSelectorTerms
	}
	// Terms are alternatives, and each can name just one node.
	var terms []corev1.NodeSelectorTerm
	for _, term := range own {
		for _, node := range nodes {
			terms = append(terms, corev1.NodeSelectorTerm{MatchExpressions: term.MatchExpressions, MatchFields: append(slices.Clone(term.MatchFields),
				corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}})})
		}
	}
	pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: terms}
}
