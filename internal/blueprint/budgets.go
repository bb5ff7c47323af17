package blueprint

import (
	"fmt"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// A Budget has the status that the snapshot gave it.
type Budget struct {
	*policyv1.PodDisruptionBudget
	Selector labels.Selector
	// Workloads are those with a pod that it selects.
	Workloads []*Workload
}

// NeedsScale reports whether the budget is worked out from the replicas that its pods' owners ask for.
func (b *Budget) NeedsScale() bool {
	return b.Spec.MaxUnavailable != nil || b.Spec.MinAvailable != nil && b.Spec.MinAvailable.Type == intstr.String
}

// SyncFailure is the condition of a budget that the disruption controller cannot work out, or nil.
func SyncFailure(budget *policyv1.PodDisruptionBudget) *metav1.Condition {
	condition := meta.FindStatusCondition(budget.Status.Conditions, policyv1.DisruptionAllowedCondition)
	if condition == nil || condition.Reason != policyv1.SyncFailedReason {
		return nil
	}
	return condition
}

func (d *draft) drawBudgets() {
	for _, source := range d.source.Budgets {
		selector, err := metav1.LabelSelectorAsSelector(source.Spec.Selector)
		if err != nil || source.Spec.Selector == nil { // the eviction API passes over such a budget too
			continue
		}
		budget := &Budget{PodDisruptionBudget: &policyv1.PodDisruptionBudget{ObjectMeta: bareMeta(source.ObjectMeta), Spec: source.Spec, Status: source.Status}, Selector: selector}
		groups := d.selected(source.Namespace, selector)
		for _, group := range groups {
			if budget.NeedsScale() {
				group.failBudget(budget)
			}
		}
		if budget.Workloads = workloadsOf(groups); len(groups) > 0 {
			d.Budgets = append(d.Budgets, budget)
		}
	}
}

// failBudget keeps an owner that has no scale, so that the budget fails in the twin as it does in the cluster.
func (g *Group) failBudget(budget *Budget) {
	switch g.Workload.Kind {
	case Operated:
		if SyncFailure(budget.PodDisruptionBudget) == nil {
			return
		}
		g.Workload.doubt(fmt.Sprintf("its budget %s allows no eviction, since the operator's resource has no scale; but operators often move such pods themselves", budget.Name))
	case Static:
		if metav1.GetControllerOfNoCopy(g.Pods[0]) == nil {
			return
		}
	case Batch, Daemon:
	default:
		return
	}
	g.Unscalable, g.standsIn = true, false
}

// selected returns the groups that have, or will make, a pod with matching labels.
func (d *draft) selected(namespace string, selector labels.Selector) []*Group {
	var groups []*Group
	for _, group := range d.inNamespace[namespace] {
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

func (d *draft) drawServices() {
	for _, service := range d.source.Services {
		if len(service.Spec.Selector) == 0 {
			continue
		}
		for _, workload := range workloadsOf(d.selected(service.Namespace, labels.SelectorFromSet(service.Spec.Selector))) {
			workload.Services = append(workload.Services, service.Name)
		}
	}
}
