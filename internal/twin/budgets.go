package twin

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/shakedown/shakedown/internal/blueprint"
)

// A Budget is one of the blueprint's, in the twin.
type Budget struct {
	*blueprint.Budget
	now *policyv1.PodDisruptionBudget
}

// Failure is the disruption controller's reason for allowing nothing at all, or empty.
func (b *Budget) Failure() string {
	if condition := blueprint.SyncFailure(b.now); condition != nil {
		return condition.Message
	}
	return ""
}

// AllowsAny reports whether a pod could be evicted if all were Ready.
func (b *Budget) AllowsAny() bool { return b.now.Status.DesiredHealthy < b.now.Status.ExpectedPods }

func (v *view) addBudget(source *blueprint.Budget, created *policyv1.PodDisruptionBudget) {
	budget := &Budget{source, created}
	v.budgets[created.UID] = budget
	for _, workload := range source.Workloads {
		v.budgetsOf[workload] = append(v.budgetsOf[workload], budget)
	}
}

// BudgetsOf returns those that select the pod.
func (v *view) BudgetsOf(pod *corev1.Pod) []*Budget {
	return slices.DeleteFunc(slices.Clone(v.budgetsOf[v.GroupOf(pod).Workload]), func(budget *Budget) bool {
		return !budget.Selector.Matches(labels.Set(pod.Labels))
	})
}

// PodsUnder returns the pods that a budget selects.
func (v *view) PodsUnder(budget *Budget) (pods []*corev1.Pod) {
	for _, workload := range budget.Workloads {
		for _, group := range workload.Groups {
			for _, pod := range v.inGroup[group] {
				if budget.Selector.Matches(labels.Set(pod.Labels)) {
					pods = append(pods, pod)
				}
			}
		}
	}
	return pods
}

// awaitBudgets waits until the disruption controller has caught up. An eviction that came sooner would be judged by the past.
func (t *Twin) awaitBudgets(ctx context.Context, budgets []*Budget) error {
	budgets = slices.Clone(budgets)
	err := t.await(ctx, "the disruption controller", func() bool {
		budgets = slices.DeleteFunc(budgets, t.upToDate)
		return len(budgets) == 0
	})
	if err != nil {
		return fmt.Errorf("%w to count the pods of the budget %s/%s", err, budgets[0].Namespace, budgets[0].Name)
	}
	return nil
}

func (t *Twin) upToDate(budget *Budget) bool {
	status, failed := budget.now.Status, blueprint.SyncFailure(budget.now) != nil
	healthy, unscalable := int32(0), false
	pods := t.PodsUnder(budget)
	for _, pod := range pods {
		if serving(pod) {
			healthy++
		}
		unscalable = unscalable || t.GroupOf(pod).Unscalable
	}
	switch {
	case slices.ContainsFunc(budget.Workloads, func(workload *blueprint.Workload) bool { return t.Doubt(workload) != "" }):
		return failed || status.ObservedGeneration > 0 && status.CurrentHealthy == healthy
	case unscalable && budget.NeedsScale():
		return failed
	default:
		return !failed && status.ObservedGeneration > 0 && len(status.DisruptedPods) == 0 && status.CurrentHealthy == healthy &&
			(!budget.NeedsScale() || status.ExpectedPods == t.scaleOf(pods))
	}
}

// scaleOf adds up the replicas that the pods' owners ask for.
func (t *Twin) scaleOf(pods []*corev1.Pod) (total int32) {
	counted := map[*int32]bool{}
	for _, pod := range pods {
		var replicas *int32
		switch group := t.GroupOf(pod); {
		case group.Workload.Deployment != nil:
			replicas = group.Workload.Deployment.Spec.Replicas
		case group.ReplicaSet != nil:
			replicas = group.ReplicaSet.Spec.Replicas
		case group.StatefulSet != nil:
			replicas = group.StatefulSet.Spec.Replicas
		}
		if replicas != nil && !counted[replicas] {
			counted[replicas] = true
			total += *replicas
		}
	}
	return total
}
