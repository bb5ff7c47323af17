package bulk

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/component-helpers/storage/volume"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
)

// resources are all that a pod in bulk may ask for.
var resources = [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage, corev1.ResourcePods}

// amounts has so much of each of the resources: CPU in thousandths, and the others whole.
type amounts [len(resources)]int64

func amountsOf(list corev1.ResourceList) amounts {
	return amounts{list.Cpu().MilliValue(), list.Memory().Value(), list.StorageEphemeral().Value(), list.Pods().Value()}
}

func requestOf(pod *corev1.Pod) amounts {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	return amountsOf(requests)
}

func (a amounts) plus(times int64, other amounts) amounts {
	for i := range a {
		a[i] += times * other[i]
	}
	return a
}

func (a amounts) fits(request amounts) bool {
	for i := range a {
		if request[i] > 0 && request[i] > a[i] {
			return false
		}
	}
	return true
}

// Capacity is what the pods leave of each node.
type Capacity struct {
	storage map[string]*model.Storage
	// present has the nodes that exist. byName also has any other that a pod names.
	present []*node
	byName  map[string]*node
	// changed has the names of those that a pod in bulk has come to or left since the last call of Outdated.
	changed  sets.Set[string]
	revision int
}

type node struct {
	*corev1.Node
	// used is what all its pods request, and held the part of those in bulk.
	allocatable, used, held amounts
	// shown is what the scheduler knows to be held.
	shown amounts
	// holder is a workload in bulk that has had a pod here.
	holder *Workload
	// views are by class, and are forgotten when the node changes.
	views []view
	// replicas is set during a survey.
	replicas int
}

func (n *node) free() amounts { return n.allocatable.plus(-1, n.used) }

// NewCapacity returns one with no nodes and no pods.
func NewCapacity(cluster *model.Model) *Capacity {
	return &Capacity{storage: cluster.Storage, byName: map[string]*node{}, changed: sets.New[string]()}
}

func (c *Capacity) node(name string) *node {
	if c.byName[name] == nil {
		c.byName[name] = &node{}
	}
	return c.byName[name]
}

// SetNode takes nil for one that is gone.
func (c *Capacity) SetNode(name string, now *corev1.Node) {
	n := c.node(name)
	if now != nil && (n.Node == nil || !maps.Equal(n.Labels, now.Labels)) {
		c.revision++
	}
	switch {
	case now == nil:
		c.present = slices.DeleteFunc(c.present, func(other *node) bool { return other == n })
	case n.Node == nil:
		c.present = append(c.present, n)
	}
	if n.Node, n.views = now, nil; now != nil {
		n.allocatable = amountsOf(now.Status.Allocatable)
	}
}

// Revision changes when a node is added or its labels change, and so whenever one may suit a pod that none did.
func (c *Capacity) Revision() int { return c.revision }

// Add counts a pod on its node. Of is its workload if that is kept in bulk, or else nil.
func (c *Capacity) Add(pod *corev1.Pod, of *Workload) { c.count(1, pod, of) }

// Remove undoes Add.
func (c *Capacity) Remove(pod *corev1.Pod, of *Workload) { c.count(-1, pod, of) }

func (c *Capacity) count(times int64, pod *corev1.Pod, of *Workload) {
	n, request := c.node(pod.Spec.NodeName), requestOf(pod)
	n.used = n.used.plus(times, request)
	if of != nil {
		n.held, n.holder = n.held.plus(times, request), of
		c.changed.Insert(pod.Spec.NodeName)
	}
}

// Outdated returns the nodes of which the pods in bulk take more or less than was last shown. The caller must show each.
func (c *Capacity) Outdated() sets.Set[string] {
	outdated := sets.New[string]()
	for name := range c.changed {
		if n := c.byName[name]; n.Node != nil && n.held != n.shown {
			outdated.Insert(name)
		}
	}
	c.changed = sets.New[string]()
	return outdated
}

// Show returns the node as the scheduler is to see it, without the allocatable resources that pods in bulk take.
// It may be called for several nodes at once.
func (c *Capacity) Show(whole *corev1.Node) *corev1.Node {
	n := c.byName[whole.Name]
	if n == nil {
		return whole
	}
	n.shown = n.held
	less, left := *whole, amountsOf(whole.Status.Allocatable).plus(-1, n.held)
	less.Status.Allocatable = corev1.ResourceList{}
	maps.Copy(less.Status.Allocatable, whole.Status.Allocatable)
	for i, name := range resources {
		amount := resource.NewQuantity(max(0, left[i]), resource.DecimalSI)
		if name == corev1.ResourceCPU {
			amount.SetMilli(max(0, left[i]))
		}
		if n.held[i] > 0 {
			less.Status.Allocatable[name] = *amount
		}
	}
	return &less
}

// InTheWay returns a workload in bulk on a node that the pod could use if it were emptier, or nil.
// The scheduler might have preempted such pods, or placed them elsewhere.
func (c *Capacity) InTheWay(pod *corev1.Pod) *Workload {
	request, suits := requestOf(pod), c.suits(pod)
	for _, n := range c.present {
		if n.held != (amounts{}) && !n.free().fits(request) && objects.Tolerates(&pod.Spec, n.Node) && suits(n) {
			return n.holder
		}
	}
	return nil
}

// SuitsNoNode reports whether the pod would find none, even if all were empty and had no taint.
func (c *Capacity) SuitsNoNode(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(c.present, c.suits(pod))
}

// suits returns a test of whether the pod selects a node, fits it when it is empty, and can have its volumes there.
func (c *Capacity) suits(pod *corev1.Pod) func(*node) bool {
	required, requests, claims := nodeaffinity.GetRequiredNodeAffinity(pod), resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}), model.Claims(pod)
	return func(n *node) bool {
		if selected, _ := required.Match(n.Node); !selected { // a term that does not parse matches nothing
			return false
		}
		for name, amount := range requests {
			if amount.Cmp(n.Status.Allocatable[name]) > 0 {
				return false
			}
		}
		return !slices.ContainsFunc(claims, func(claim string) bool {
			storage := c.storage[claim]
			return storage != nil && storage.Volume != nil && volume.CheckNodeAffinity(storage.Volume, n.Labels) != nil
		})
	}
}
