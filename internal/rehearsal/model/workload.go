package model

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// GroupAnnotation ties each pod of a twin, and each replacement, to its Group.
const GroupAnnotation = "shakedown.test/group"

// A Kind says how a workload's pods come back.
type Kind int

// The kinds of workload.
const (
	// Replicated pods are interchangeable: a Deployment's, or a ReplicaSet's under any owner.
	Replicated Kind = iota
	Stateful
	Daemon
	// Operated pods are owned directly by a custom resource.
	Operated
	// Batch pods run to an end, as a Job's do. They hold room, and serve nobody.
	Batch
	// Bare pods have no owner.
	Bare
	// Static pods come and go with their node: a kubelet's own, or those of a DaemonSet that the twin cannot run.
	Static
)

// A Workload is a set of replicas that stand in for each other.
type Workload struct {
	Kind Kind
	// Name and Owner, which is the top-level one, are Kind/namespace/name.
	Name, Owner string
	Groups      []*Group
	Services    []string
	// Deployment is set if the workload is one.
	Deployment *appsv1.Deployment
	// Postgres is true of a CloudNativePG cluster's instances.
	Postgres bool
	// Unmodelled says why the twin cannot be trusted for this workload, or is empty.
	Unmodelled string
	// Placer names what has a say in placing its pods and is not in the twin, or is empty.
	Placer string
	// Adjusted is true if it does not have the Ready pods that it had in the snapshot.
	Adjusted bool
}

// Serves reports whether it matters how many of the workload's pods are Ready.
func (w *Workload) Serves() bool { return w.Kind < Batch }

func (w *Workload) markUnmodelled(reason string) { w.Unmodelled = cmp.Or(w.Unmodelled, reason) }

// A Group is the pods of one controller in the twin, or one pod that nothing replaces.
type Group struct {
	Workload  *Workload
	Namespace string
	Pods      []*Pod
	// At most one controller is set. A pod whose own controller we cannot run gets a ReplicaSet of one.
	ReplicaSet  *appsv1.ReplicaSet
	StatefulSet *appsv1.StatefulSet
	DaemonSet   *appsv1.DaemonSet
	// Unscalable is an owner with no scale to read, kept because a budget fails on it.
	Unscalable bool
	// OwnVolumes are those that its author wrote, without what admission added.
	OwnVolumes []corev1.Volume

	standsIn bool
	// revision is the one that a StatefulSet makes every replacement from, or empty if any pod will do as a model.
	revision string
}

// Template returns what replacements are made from, or nil if there are none.
func (g *Group) Template() *corev1.PodTemplateSpec {
	switch {
	case g.ReplicaSet != nil:
		return &g.ReplicaSet.Spec.Template
	case g.StatefulSet != nil:
		return &g.StatefulSet.Spec.Template
	case g.DaemonSet != nil:
		return &g.DaemonSet.Spec.Template
	default:
		return nil
	}
}

// In returns the pods that are in one of the states.
func (g *Group) In(states ...State) []*Pod {
	return slices.DeleteFunc(slices.Clone(g.Pods), func(pod *Pod) bool { return !slices.Contains(states, pod.State) })
}

// A Pod is as the twin is to have it, with its state beside it.
type Pod struct {
	*corev1.Pod
	State State
}

// A State is how a pod begins in the twin.
type State int

// The states.
const (
	Ready State = iota
	// Starting pods are on their way, and taken to arrive.
	Starting
	// Failing pods stay unready, and so do their replacements.
	Failing
	// Stranded pods are on a node that is not Ready.
	Stranded
	// Waiting pods were turned down by the scheduler a moment ago.
	Waiting
	// Stuck pods have long been turned down. If the twin finds one a node, it still does not become Ready.
	Stuck
)
