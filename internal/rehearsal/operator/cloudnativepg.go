package operator

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var cloudNativePG = &Operator{
	Name:       "CloudNativePG",
	Owner:      schema.GroupKind{Group: "postgresql.cnpg.io", Kind: "Cluster"},
	StoresData: true,
	Behavior:   switchover{},
}

// CloudNativePG labels each instance with its role, and its two PodDisruptionBudgets select by that.
const (
	roleLabel       = "cnpg.io/instanceRole"
	formerRoleLabel = "role"
	primary         = "primary"
	replica         = "replica"
)

// switchover moves the primary's role off a node that is cordoned or lost, to an available replica.
// With no such replica the primary stays, and its PodDisruptionBudget blocks the drain.
type switchover struct{}

// ReplacementLabels has an instance come back as a replica, unless it is the only one.
func (switchover) ReplacementLabels(current map[string]string, replicas int) map[string]string {
	if replicas == 1 {
		return inRole(current, primary)
	}
	return inRole(current, replica)
}

func (switchover) React(pods []Pod) (changes []Relabel) {
	promoted := slices.IndexFunc(pods, func(pod Pod) bool { return pod.Available })
	primaryStays := slices.ContainsFunc(pods, func(pod Pod) bool { return pod.Available && isPrimary(pod.Pod) })
	if promoted < 0 || primaryStays {
		return nil
	}
	for i, pod := range pods {
		if i == promoted {
			changes = append(changes, Relabel{pod.Pod, inRole(pod.Labels, primary)})
		} else if isPrimary(pod.Pod) {
			changes = append(changes, Relabel{pod.Pod, inRole(pod.Labels, replica)})
		}
	}
	return changes
}

func (switchover) ExplainRefusal(pod *corev1.Pod, replicas int) (cause, fix string) {
	switch {
	case replicas == 1:
		return "CloudNativePG has no replica to switch over to", "run a second instance, or set enablePDB: false on the Cluster and accept the outage"
	case isPrimary(pod):
		return "CloudNativePG has no Ready replica on a schedulable node to switch over to", "make a replica Ready on another node first"
	default:
		return "", ""
	}
}

func isPrimary(pod *corev1.Pod) bool {
	return pod.Labels[roleLabel] == primary || pod.Labels[formerRoleLabel] == primary
}

func inRole(current map[string]string, role string) map[string]string {
	return labels.Merge(current, labels.Set{roleLabel: role, formerRoleLabel: role})
}
