package sample

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// A Budget has one of its fields set.
type Budget struct{ MinAvailable, MaxUnavailable int32 }

// OneAtATime is the PDB that lets a drain move any workload that has capacity.
var OneAtATime = Budget{MaxUnavailable: 1}

// AddBudget covers those of the team's pods so far that have the labels.
func (t *Team) AddBudget(name string, selector map[string]string, budget Budget, owners ...metav1.OwnerReference) {
	covered := slices.DeleteFunc(slices.Clone(t.pods), func(pod *corev1.Pod) bool {
		return !labels.SelectorFromSet(selector).Matches(labels.Set(pod.Labels))
	})
	all, ready := count(covered)
	spec, desired := policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: selector}}, budget.MinAvailable
	if budget.MaxUnavailable == 0 {
		spec.MinAvailable = new(intstr.FromInt32(budget.MinAvailable))
	} else {
		// A rollout's surge pod is no part of the scale.
		if slices.ContainsFunc(covered, func(pod *corev1.Pod) bool { return pod.CreationTimestamp == justNow }) {
			all--
		}
		spec.MaxUnavailable, desired = new(intstr.FromInt32(budget.MaxUnavailable)), all-budget.MaxUnavailable
	}
	t.cluster.add(&policyv1.PodDisruptionBudget{
		ObjectMeta: t.cluster.meta(t.Namespace, name, nil, owners...), Spec: spec,
		Status: policyv1.PodDisruptionBudgetStatus{
			ObservedGeneration: 1, ExpectedPods: all, CurrentHealthy: ready, DesiredHealthy: desired, DisruptionsAllowed: max(0, ready-desired),
		},
	})
}
