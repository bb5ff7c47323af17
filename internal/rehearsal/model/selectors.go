package model

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// selected returns the groups that have, or will make, a pod with matching labels.
func (b *builder) selected(namespace string, selector labels.Selector) []*Group {
	var groups []*Group
	for _, group := range b.inNamespace[namespace] {
		if template := group.Template(); template != nil && selector.Matches(labels.Set(template.Labels)) ||
			slices.ContainsFunc(group.Pods, func(pod *Pod) bool { return selector.Matches(labels.Set(pod.Labels)) }) {
			groups = append(groups, group)
		}
	}
	return groups
}

// workloadsOf relies on a workload's groups standing together.
func workloadsOf(groups []*Group) []*Workload {
	var workloads []*Workload
	for _, group := range groups {
		workloads = append(workloads, group.Workload)
	}
	return slices.Compact(workloads)
}

func selectorOrAll(source *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(source)
	if source == nil || err != nil {
		return labels.Everything()
	}
	return selector
}

func keysOf(selector *metav1.LabelSelector) []string {
	if selector == nil {
		return nil
	}
	keys := slices.Collect(maps.Keys(selector.MatchLabels))
	for _, expression := range selector.MatchExpressions {
		keys = append(keys, expression.Key)
	}
	return keys
}
