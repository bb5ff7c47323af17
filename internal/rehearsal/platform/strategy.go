package platform

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// A Strategy is what is done around the drain of each node. Its methods get the node as it was before its upgrade.
type Strategy interface {
	fmt.Stringer
	BeforeDrain(ctx context.Context, nodes Nodes, node *corev1.Node) error
	AfterDrain(ctx context.Context, nodes Nodes, node *corev1.Node) error
	// ReplacesMachine reports whether the node's disks are lost.
	ReplacesMachine() bool
}

// Nodes is what a strategy may do to the nodes of a cluster.
type Nodes interface {
	// AddSurgeNode adds the node that newNode makes of an old one.
	AddSurgeNode(ctx context.Context, old string, newNode func(old *corev1.Node, name string) *corev1.Node) error
	Uncordon(ctx context.Context, name string) error
	Remove(ctx context.Context, name string) error
}

// The strategies that --strategy names.
var (
	InPlace Strategy = inPlace{}
	Surge   Strategy = surge{}
)

// ParseStrategy returns nil for an empty name, which leaves the choice to each platform.
func ParseStrategy(name string) (Strategy, error) {
	switch name {
	case "":
		return nil, nil
	case InPlace.String():
		return InPlace, nil
	case Surge.String():
		return Surge, nil
	default:
		return nil, fmt.Errorf("unknown --strategy %q: use %s or %s", name, InPlace, Surge)
	}
}

// inPlace drains a node and returns it to service. One that was cordoned stays so.
type inPlace struct{}

func (inPlace) String() string        { return "in-place" }
func (inPlace) ReplacesMachine() bool { return false }

func (inPlace) BeforeDrain(context.Context, Nodes, *corev1.Node) error { return nil }

func (inPlace) AfterDrain(ctx context.Context, nodes Nodes, node *corev1.Node) error {
	if node.Spec.Unschedulable {
		return nil
	}
	return nodes.Uncordon(ctx, node.Name)
}

// surge adds a new node, drains the old one, and deletes it.
type surge struct{}

func (surge) String() string        { return "surge" }
func (surge) ReplacesMachine() bool { return true }

func (surge) BeforeDrain(ctx context.Context, nodes Nodes, node *corev1.Node) error {
	platform, _ := Of(node)
	return nodes.AddSurgeNode(ctx, node.Name, platform.NewNode)
}

func (surge) AfterDrain(ctx context.Context, nodes Nodes, node *corev1.Node) error {
	return nodes.Remove(ctx, node.Name)
}
