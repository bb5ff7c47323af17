package twin

import (
	"github.com/shakedown/shakedown/internal/rehearsal/operator"
)

// operatorActions are what the simulated operators would do now.
func (t *Twin) operatorActions() (actions []kubeletAction) {
	for _, workload := range t.operated {
		var pods []operator.Pod
		for _, pod := range t.PodsOf(workload) {
			node := pod.Spec.NodeName
			pods = append(pods, operator.Pod{Pod: pod, Available: serving(pod) && t.Alive(node) && !t.nodes[node].Spec.Unschedulable})
		}
		for _, change := range workload.Operator.React(pods) {
			actions = append(actions, t.setLabels(change.Pod, change.Labels))
		}
	}
	return actions
}
