package autoscaler

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// nodeCount is the resource of which each node has one, as in a NodePool's limits.
const nodeCount corev1.ResourceName = "nodes"

// A limit bounds the sum of the sizes of some nodes.
type limit struct {
	source     string
	most, used corev1.ResourceList
	// reported is what the autoscaler itself counts, which may include nodes that have yet to join.
	reported corev1.ResourceList
}

// An Addition is a node that an autoscaler has added.
type Addition struct {
	Group *Group
	Size  corev1.ResourceList
}

// SizeOf returns what a node counts towards a limit.
func SizeOf(node *corev1.Node) corev1.ResourceList {
	if len(node.Status.Capacity) == 0 {
		return OneNodeOf(node.Status.Allocatable)
	}
	return OneNodeOf(node.Status.Capacity)
}

// OneNodeOf returns what a node with those resources would count towards a limit.
func OneNodeOf(resources corev1.ResourceList) corev1.ResourceList { return sum(resources, nodes(1)) }

// Limits names the group's, some of which other groups may have too.
func (g *Group) Limits() (names []string) {
	for _, l := range g.limits {
		names = append(names, l.source)
	}
	return names
}

// Refusal names the limit that one more node of that size would pass, or is empty.
func (g *Group) Refusal(size corev1.ResourceList, added []Addition) string {
	for _, l := range g.limits {
		growth := size
		for _, addition := range added {
			if slices.Contains(addition.Group.limits, l) {
				growth = sum(growth, addition.Size)
			}
		}
		counted, reported := sum(l.used, growth), sum(l.reported, growth)
		for _, name := range slices.Sorted(maps.Keys(l.most)) {
			most, grows := l.most[name], size[name]
			if !grows.IsZero() && (most.Cmp(counted[name]) < 0 || most.Cmp(reported[name]) < 0) {
				return fmt.Sprintf("%s adds no node beyond %s (%s: %s)", g.Autoscaler, l.source, name, most.String())
			}
		}
	}
	return ""
}

// OverLimit reports whether the group is still beyond a limit once nodes of those sizes are gone.
func (g *Group) OverLimit(gone ...corev1.ResourceList) bool {
	for _, l := range g.limits {
		for name, most := range l.most {
			used := l.used[name].DeepCopy()
			used.Sub(sum(gone...)[name])
			if used.Cmp(most) > 0 {
				return true
			}
		}
	}
	return false
}

// countIn passes over the limit for the whole cluster, which has counted every node.
func (g *Group) countIn(node *corev1.Node, total *limit) {
	for _, l := range g.limits {
		if l != total {
			l.used = sum(l.used, SizeOf(node))
		}
	}
}

func nodes(count int) corev1.ResourceList {
	return corev1.ResourceList{nodeCount: *resource.NewQuantity(int64(count), resource.DecimalSI)}
}

func sum(lists ...corev1.ResourceList) corev1.ResourceList {
	total := corev1.ResourceList{}
	for _, list := range lists {
		for name, quantity := range list {
			subtotal := total[name]
			subtotal.Add(quantity)
			total[name] = subtotal
		}
	}
	return total
}
