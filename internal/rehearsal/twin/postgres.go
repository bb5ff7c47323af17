package twin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/rehearsal/model"
)

// switchovers play CloudNativePG, which moves the primary's role off a node that is cordoned or lost, to a
// Ready replica on a node that is neither. With no such replica the primary stays, and its budget holds the drain.
func (t *Twin) switchovers() (actions []kubeletAction) {
	for _, workload := range t.postgres {
		pods := t.PodsOf(workload)
		staying := func(pod *corev1.Pod) bool {
			return serving(pod) && t.Alive(pod.Spec.NodeName) && !t.nodes[pod.Spec.NodeName].Spec.Unschedulable
		}
		successor := slices.IndexFunc(pods, staying)
		if successor < 0 || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return model.IsPrimary(pod) && staying(pod) }) {
			continue
		}
		for i, pod := range pods {
			if i == successor || model.IsPrimary(pod) {
				actions = append(actions, t.setLabels(pod, model.InRole(pod.Labels, i == successor)))
			}
		}
	}
	return actions
}
