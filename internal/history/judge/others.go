package judge

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/kube/unschedulable"
	"github.com/shakedown/shakedown/reports"
)

// Contention returns how other people's pods took the capacity that a spec's pods needed, or "". On nodes that the spec
// filled itself, only a preemption shows that.
func Contention(history reports.History, filled bool) string {
	for _, entry := range history {
		switch pod := entry.Pod; {
		case pod == nil:
		case pod.Disruption == corev1.PodReasonPreemptionByScheduler:
			return pod.Name + " was preempted by someone else's pod"
		case !filled && lacksCapacity(pod.Unschedulable):
			return pod.Name + " found no capacity beside other people's pods"
		}
	}
	return ""
}

func lacksCapacity(reason string) bool {
	return unschedulable.Parse(reason).Has(unschedulable.InsufficientCPU, unschedulable.InsufficientMemory, unschedulable.TooManyPods)
}

// OutsideChange returns what someone else did to a node that no fault was aimed at, or "".
func OutsideChange(history reports.History) string {
	first, ours := map[string]*reports.Node{}, map[string]bool{}
	for _, entry := range history {
		if fault := entry.Fault; fault != nil && !fault.Probe {
			ours[fault.Node] = true
		}
		node := entry.Node
		if node == nil {
			continue
		}
		first[node.Name] = cmp.Or(first[node.Name], node)
		was := first[node.Name]
		changed := node.Unschedulable != was.Unschedulable || len(node.Taints) > len(was.Taints)
		if node.Deleted || changed && !ours[node.Name] {
			return "someone cordoned, tainted or deleted " + node.Name + " during the spec"
		}
	}
	return ""
}
