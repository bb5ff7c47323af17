package existing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/shakedown/shakedown/internal/kube/objects"
)

// spareHosts is how many nodes stand by, for when one is removed or cordoned during the run.
const spareHosts = 8

// minimumFree is the capacity that the largest spec needs on one node that it shares.
var minimumFree = corev1.ResourceList{
	corev1.ResourceCPU:    resource.MustParse("350m"),
	corev1.ResourceMemory: resource.MustParse("224Mi"),
	corev1.ResourcePods:   resource.MustParse("14"),
}

// A node is a Node and the capacity, in thousandths, that its pods leave free.
type node struct {
	*corev1.Node
	free map[corev1.ResourceName]int64
}

func newNode(found *corev1.Node) *node {
	n := &node{found, map[corev1.ResourceName]int64{}}
	for name, amount := range found.Status.Allocatable {
		n.free[name] = amount.MilliValue()
	}
	return n
}

func (n *node) take(pod *corev1.Pod) {
	n.free[corev1.ResourcePods] -= 1000
	for name, amount := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		n.free[name] -= amount.MilliValue()
	}
}

func (n *node) hasCapacity() bool {
	for name, amount := range minimumFree {
		if n.free[name] < amount.MilliValue() {
			return false
		}
	}
	return true
}

// rank is lowest for the nodes that disturb least: those with the canary taint, then empty ones, and the control plane's last.
// The two emptiest also score most alike, which the controls of placement rules depend on.
func (n *node) rank() float64 {
	rank := -float64(n.free[corev1.ResourceCPU]) / float64(max(1, n.Status.Allocatable.Cpu().MilliValue()))
	if hasCanaryTaint(n.Node) {
		rank--
	}
	if inControlPlane(n.Node) {
		rank += 2
	}
	return rank
}

// whyUnusable says why a spec's pods cannot be placed on the node, or is empty. The taints of a canary are tolerated.
func whyUnusable(node *corev1.Node, canary bool) string {
	switch {
	case objects.CannotHost(node) != "":
		return objects.CannotHost(node)
	case node.Spec.Unschedulable:
		return "cordoned"
	case slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return objects.ByCondition(taint) || !canary && !taint.MatchTaint(&objects.CanaryTaint)
	}):
		return "tainted"
	default:
		return ""
	}
}

func (t *Target) chooseHosts(nodes map[string]*node) error {
	var open []*node
	passedOver := map[string]int{}
	for _, n := range matching(nodes, "") {
		switch why := whyUnusable(n.Node, false); {
		case why != "":
			passedOver[why]++
		case !n.hasCapacity():
			passedOver["full"]++
		default:
			open = append(open, n)
		}
	}
	var counts []string
	for _, why := range slices.Sorted(maps.Keys(passedOver)) {
		counts = append(counts, fmt.Sprint(passedOver[why], " ", why))
	}
	if len(open) == 0 {
		return fmt.Errorf("no node is open to ordinary pods (%s): free some capacity, or use --canary-nodes",
			cmp.Or(strings.Join(counts, ", "), "there is none"))
	}
	if len(counts) > 0 {
		t.Visit.Notes = append(t.Visit.Notes, "nodes that the specs are not placed on: "+strings.Join(counts, ", "))
	}
	slices.SortStableFunc(open, func(a, b *node) int { return cmp.Compare(a.rank(), b.rank()) })
	for _, n := range open[:min(len(open), 2+spareHosts)] {
		t.Hosts = append(t.Hosts, n.Name)
	}
	return nil
}

// choosePassive finds the nodes that some specs put pods on, and none changes.
func (t *Target) choosePassive(nodes map[string]*node) {
	for _, n := range matching(nodes, "") {
		taints := n.Spec.Taints
		switch {
		case !objects.NodeReady(n.Node) || n.Spec.Unschedulable || len(taints) == 0:
		case objects.Virtual(n.Node):
			labelled := n.Labels[objects.VirtualLabel] == objects.VirtualValue
			if labelled && n.Labels[corev1.LabelOSStable] != string(corev1.Windows) && slices.ContainsFunc(taints, marksVirtual) {
				t.Virtual = cmp.Or(t.Virtual, n.Name)
			}
		case inControlPlane(n.Node) && n.hasCapacity() && !slices.ContainsFunc(taints, func(taint corev1.Taint) bool { return !marksRole(taint) }):
			t.ControlPlane = cmp.Or(t.ControlPlane, n.Name)
		}
	}
}

func marksVirtual(taint corev1.Taint) bool { return taint.MatchTaint(&objects.VirtualTaint) }

func marksRole(taint corev1.Taint) bool {
	return strings.HasPrefix(taint.Key, objects.RolePrefix) && taint.Effect == corev1.TaintEffectNoSchedule
}

func hasCanaryTaint(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.MatchTaint(&objects.CanaryTaint) })
}

func inControlPlane(node *corev1.Node) bool {
	return slices.ContainsFunc([]string{"control-plane", "controlplane", "master", "etcd"}, func(role string) bool {
		_, labelled := node.Labels[objects.RolePrefix+role]
		return labelled || node.Labels["kubernetes.io/role"] == role ||
			slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == objects.RolePrefix+role })
	})
}
