// Package platform describes how each way of running Kubernetes upgrades its nodes.
// To add one, write a file like kubeadm.go, and list it in all.
package platform

import corev1 "k8s.io/api/core/v1"

// The first that recognises a node manages it.
var all = []*Platform{
	kubeadm, // recognises every node, so it is last
}

// A Platform is a tool or a service that upgrades nodes.
type Platform struct {
	// PoolOf returns the node's pool, or false if the platform does not manage the node.
	PoolOf func(*corev1.Node) (Pool, bool)
	// Changes are made to its nodes before any is drained.
	Changes []Change
	// Strategy is how it upgrades each node, unless the user names another.
	Strategy Strategy
	// NewNode returns the machine that it would make, under that name, to replace an old one.
	NewNode func(old *corev1.Node, name string) *corev1.Node
	// WhenBlocked says what it does when a drain is blocked, as in "kubectl drain retries without end".
	WhenBlocked string
}

// A Pool is a set of nodes that are upgraded together. Nodes of different pools are never drained at once.
type Pool struct {
	Name       string
	OneAtATime bool
}

// A Change is one that the upgrade to a release makes to a node's labels or taints.
type Change struct {
	// Minor is that of the release, 1.Minor.
	Minor       uint
	Description string
	Apply       func(*corev1.Node)
}

// Of returns the platform that manages a node, and the node's pool.
func Of(node *corev1.Node) (*Platform, Pool) {
	for _, platform := range all {
		if pool, manages := platform.PoolOf(node); manages {
			return platform, pool
		}
	}
	panic("the last platform must recognise every node")
}
