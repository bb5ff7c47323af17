// Package operator simulates how well-known operators react to a cordon or an eviction.
// To add one, write a file like cloudnativepg.go, and list it in all.
package operator

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var all = []*Operator{
	cloudNativePG,
}

// An Operator manages the pods that one kind of custom resource owns directly.
type Operator struct {
	Name  string
	Owner schema.GroupKind
	// StoresData is true if each pod has data of its own.
	StoresData bool
	Behavior
}

// A Behavior is what an operator does with the pods of one custom resource, beyond replacing those that are deleted.
type Behavior interface {
	// ReplacementLabels returns those of the pod that replaces one with the current labels.
	ReplacementLabels(current map[string]string, replicas int) map[string]string
	// React returns the changes that the operator would make now. It is called until it returns none.
	React(pods []Pod) []Relabel
	// ExplainRefusal says why the operator leaves in place a pod whose eviction was refused. Both are empty if it is not to blame.
	ExplainRefusal(pod *corev1.Pod, replicas int) (cause, fix string)
}

// A Pod is one of a custom resource's. It must not be changed.
type Pod struct {
	*corev1.Pod
	// Available is true if it is Ready, on a node that is neither cordoned nor lost.
	Available bool
}

// A Relabel gives a pod other labels, and so other PodDisruptionBudgets and Services.
type Relabel struct {
	Pod    *corev1.Pod
	Labels map[string]string
}

// For returns the operator of a kind of custom resource, or nil if it is not simulated.
func For(owner schema.GroupKind) *Operator {
	for _, operator := range all {
		if operator.Owner == owner {
			return operator
		}
	}
	return nil
}
