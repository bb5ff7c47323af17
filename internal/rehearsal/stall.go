package rehearsal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/internal/rehearsal/twin"
)

const operatorsMayAct = "; but operators often move such pods themselves"

// forcePast reports a stall and deletes the pods that hold it, so that the rest of the upgrade is rehearsed too.
func (d *drill) forcePast(ctx context.Context, stalled *drain, refused map[types.UID]string) error {
	d.takeStock()
	stalls := map[*model.Workload]*entry{}
	for _, pod := range stalled.pods {
		workload := d.workloadOf(pod)
		code, cause, fix := d.explainStall(pod)
		message := fmt.Sprintf("the drain of %s cannot evict %s: %s; %s", stalled.node, pod.Name, strings.TrimSuffix(refused[pod.UID], "."), cause)
		if stalls[workload] = d.report(workload, code, message, fix, stalled.node); stalls[nil] == nil {
			stalls[nil] = stalls[workload]
		}
	}
	d.forcing = stalls
	defer func() { d.forcing = nil }()
	if err := d.twin.Delete(ctx, stalled.pods); err != nil {
		return err
	}
	return d.settleUpgrade(ctx, stalled.node)
}

func (d *drill) explainStall(pod *corev1.Pod) (code finding.Code, cause, fix string) {
	workload, budgets := d.workloadOf(pod), d.twin.PDBsOf(pod)
	if len(budgets) != 1 {
		var names []string
		for _, budget := range budgets {
			names = append(names, budget.Name)
		}
		slices.Sort(names)
		code, cause = finding.DrainStalls, "it is selected by "+strings.Join(names, " and ")
		if workload.Kind == model.Operated && !workload.Postgres {
			code, cause = finding.Unmodelled, cause+operatorsMayAct
		}
		return code, cause, "change the budgets' selectors so that only one selects each pod"
	}
	budget := budgets[0]
	pods := slices.SortedFunc(slices.Values(d.twin.PodsUnder(budget)), func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	code, cause, fix = d.explainBudget(budget, pods)
	switch job := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return d.workloadOf(pod).Kind == model.Batch }); {
	case workload.Kind == model.Operated && !workload.Postgres:
		return finding.Unmodelled, cause + operatorsMayAct, "find out whether its operator acts when a node is cordoned, and if so waive the finding"
	case workload.Postgres && len(workload.Groups) == 1:
		return code, "CloudNativePG has no replica to switch over to", "run a second instance, or set enablePDB: false on the Cluster and accept the outage"
	case workload.Postgres && model.IsPrimary(pod):
		return code, "CloudNativePG has no Ready replica on a schedulable node to switch over to", "make a replica Ready on another node first"
	case job >= 0 && (workload.Kind == model.Batch || budget.Failure() != ""):
		return finding.Unmodelled, fmt.Sprintf("the drain waits until %s ends, which the twin cannot foresee", d.workloadOf(pods[job]).Name),
			"let the Job finish first, or keep its pods out of the budget " + budget.Name
	default:
		return code, cause, fix
	}
}

func (d *drill) explainBudget(budget *twin.PDB, pods []*corev1.Pod) (code finding.Code, cause, fix string) {
	if failure := budget.Failure(); failure != "" {
		return finding.DrainStalls, "the budget cannot be worked out: " + failure,
			fmt.Sprintf("give the budget %s a whole number as minAvailable, or select only pods whose owner has a scale", budget.Name)
	}
	unready := slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return d.twin.WhyUnready(pod) == "" })
	if len(unready) == 0 || !budget.AllowsAny() {
		return finding.DrainStalls, "the budget allows none even with every pod Ready",
			fmt.Sprintf("set maxUnavailable: 1 on the budget %s, or run more replicas than it needs", budget.Name)
	}
	pod := unready[max(0, slices.IndexFunc(unready, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" }))]
	code, cause, fix = finding.DrainStalls, pod.Name+" "+d.twin.WhyUnready(pod), d.fixFor(pod)
	if maybe := d.mightBePlaced(pod); maybe != "" {
		code, cause = finding.Unmodelled, cause+"; "+maybe
	}
	if pod.Status.StartTime != nil {
		fix = fmt.Sprintf("make its failing pods Ready first, or set unhealthyPodEvictionPolicy: AlwaysAllow on the budget %s, which lets those go", budget.Name)
	}
	return code, cause, fix
}
