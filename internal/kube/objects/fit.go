package objects

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
)

// Selects reports whether a pod's node name, selector and required affinity allow the node.
func Selects(spec *corev1.PodSpec, node *corev1.Node) bool { return NodeFilter(spec)(node) }

// NodeFilter is Selects for many nodes. It parses the pod's terms once.
func NodeFilter(spec *corev1.PodSpec) func(*corev1.Node) bool {
	required := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity)
	return func(node *corev1.Node) bool {
		matches, _ := required.Match(node) // a term that does not parse matches nothing
		return matches && (spec.NodeName == "" || spec.NodeName == node.Name)
	}
}

// Tolerates reports whether the node's taints let the pod on.
func Tolerates(spec *corev1.PodSpec, node *corev1.Node) bool {
	return ToleratesEffects(spec, node, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute)
}

// ToleratesEffects is Tolerates for only the taints with those effects.
func ToleratesEffects(spec *corev1.PodSpec, node *corev1.Node, effects ...corev1.TaintEffect) bool {
	_, found := scheduling.FindMatchingUntoleratedTaint(klog.Logger{}, node.Spec.Taints, spec.Tolerations, func(taint *corev1.Taint) bool {
		return slices.Contains(effects, taint.Effect)
	}, true)
	return !found
}
