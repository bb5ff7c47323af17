package journal

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/reports"
)

// A Change is a disruption of a Service of OpenStack, an Outage of a Component or a Node, something that is
// Created, or else one difference made to a Node: a Label, an Annotation, a Taint or a Cordon.
type Change struct {
	Service    string         `json:"-"`
	Component  string         `json:"-"`
	Node       string         `json:"node,omitempty"`
	Outage     reports.Outage `json:"outage,omitempty"`
	Label      *Label         `json:"label,omitempty"`
	Annotation *Label         `json:"annotation,omitempty"`
	Taint      *Taint         `json:"taint,omitempty"`
	Cordon     *Cordon        `json:"cordon,omitempty"`
	Created    *Object        `json:"created,omitempty"`
	// Undo is set for a change that only code can take back. No Keeper could store that.
	Undo func(context.Context) error `json:"-"`
}

// Label is a change to one label or annotation. A nil value means that it is absent.
type Label struct {
	Key    string  `json:"key"`
	Before *string `json:"before,omitempty"`
	After  *string `json:"after,omitempty"`
}

// Taint is a change to the taint with one key and effect. A nil value means that it is absent.
type Taint struct {
	Key    string             `json:"key"`
	Effect corev1.TaintEffect `json:"effect"`
	Before *string            `json:"before,omitempty"`
	After  *string            `json:"after,omitempty"`
}

// Cordon is a change to whether a node is unschedulable.
type Cordon struct {
	Before bool `json:"before"`
	After  bool `json:"after"`
}

// An Object is one that has no namespace.
type Object struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
}

// A Kind is what an Object is.
type Kind string

// Volumes are those that a provisioner makes for the PVCs of the namespace with the Object's name.
const (
	Namespace        Kind = "Namespace"
	PriorityClass    Kind = "PriorityClass"
	PersistentVolume Kind = "PersistentVolume"
	Volumes          Kind = "Volumes"
)

// Apply makes the change to a node object.
func (c Change) Apply(node *corev1.Node) {
	switch {
	case c.Label != nil:
		c.Label.apply(&node.Labels)
	case c.Annotation != nil:
		c.Annotation.apply(&node.Annotations)
	case c.Taint != nil:
		c.Taint.apply(node)
	case c.Cordon != nil:
		node.Spec.Unschedulable = c.Cordon.After
	}
}

// Holds reports whether the node object is as the change leaves it.
func (c Change) Holds(node *corev1.Node) bool {
	switch {
	case c.Label != nil:
		value, present := node.Labels[c.Label.Key]
		return is(c.Label.After, value, present)
	case c.Annotation != nil:
		value, present := node.Annotations[c.Annotation.Key]
		return is(c.Annotation.After, value, present)
	case c.Taint != nil:
		if i := c.Taint.index(node); i >= 0 {
			return is(c.Taint.After, node.Spec.Taints[i].Value, true)
		}
		return c.Taint.After == nil
	default:
		return c.Cordon != nil && node.Spec.Unschedulable == c.Cordon.After
	}
}

// Revert takes the change back, unless someone has since changed the same thing.
// It reports whether it did.
func (c Change) Revert(node *corev1.Node) bool {
	if !c.Holds(node) {
		return false
	}
	switch {
	case c.Label != nil:
		Label{Key: c.Label.Key, After: c.Label.Before}.apply(&node.Labels)
	case c.Annotation != nil:
		Label{Key: c.Annotation.Key, After: c.Annotation.Before}.apply(&node.Annotations)
	case c.Taint != nil:
		Taint{Key: c.Taint.Key, Effect: c.Taint.Effect, After: c.Taint.Before}.apply(node)
	default:
		node.Spec.Unschedulable = c.Cordon.Before
	}
	return true
}

func is(want *string, value string, present bool) bool {
	if want == nil {
		return !present
	}
	return present && value == *want
}

func (l Label) apply(values *map[string]string) {
	if l.After == nil {
		delete(*values, l.Key)
		return
	}
	if *values == nil {
		*values = map[string]string{}
	}
	(*values)[l.Key] = *l.After
}

func (t Taint) index(node *corev1.Node) int {
	return slices.IndexFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Key == t.Key && taint.Effect == t.Effect
	})
}

func (t Taint) apply(node *corev1.Node) {
	switch i := t.index(node); {
	case i < 0 && t.After != nil:
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: t.Key, Value: *t.After, Effect: t.Effect})
	case i >= 0 && t.After != nil:
		node.Spec.Taints[i].Value = *t.After
	case i >= 0:
		node.Spec.Taints = slices.Delete(node.Spec.Taints, i, i+1)
	}
}
