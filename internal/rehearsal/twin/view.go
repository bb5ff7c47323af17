package twin

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/bulk"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/reports"
)

type podSet map[types.UID]*corev1.Pod

func (s podSet) sorted() []*corev1.Pod {
	return slices.SortedFunc(maps.Values(s), func(a, b *corev1.Pod) int { return strings.Compare(nameOf(a), nameOf(b)) })
}

// byName is for the pods of one namespace.
func (s podSet) byName() map[string]*corev1.Pod {
	pods := map[string]*corev1.Pod{}
	for _, pod := range s {
		pods[pod.Name] = pod
	}
	return pods
}

func nameOf(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }

// A view is what the watches have told so far. It is indexed so that no step has to look at the whole cluster.
type view struct {
	groups, daemonSets []*model.Group
	// operated workloads have an operator that reacts to the state of their pods and nodes.
	operated []*model.Workload
	updates  chan func()

	// record is nil until the twin is built.
	record func(reports.Entry)

	pods    podSet
	inGroup map[*model.Group]podSet
	onNode  map[string]podSet
	// mounting has the started pods, by claim.
	mounting map[string]podSet
	// unsettled pods are unbound, not started, or terminating.
	unsettled podSet
	// touched groups may not have the pods that their controller wants.
	touched map[*model.Group]bool
	// toPutBack has the pods that Reset must look at, as they were at the checkpoint. A pod created since then maps to nil.
	toPutBack podSet
	// moves counts the changes that could let a Pending pod in.
	moves int

	pdbs   map[types.UID]*PDB
	pdbsOf map[*model.Workload][]*PDB

	bulk     map[*model.Workload]*bulk.Workload
	capacity *bulk.Capacity
	// question is set once those pods may have changed an outcome.
	question *bulk.InQuestion
}

func newView(source *model.Model) view {
	v := view{
		groups: source.Groups, updates: make(chan func(), 1024),
		pods: podSet{}, inGroup: map[*model.Group]podSet{}, onNode: map[string]podSet{}, mounting: map[string]podSet{}, unsettled: podSet{},
		touched: map[*model.Group]bool{}, toPutBack: podSet{},
		pdbs: map[types.UID]*PDB{}, pdbsOf: map[*model.Workload][]*PDB{},
		bulk: map[*model.Workload]*bulk.Workload{}, capacity: bulk.NewCapacity(source),
	}
	for _, group := range source.Groups {
		v.touched[group] = true
		if group.DaemonSet != nil {
			v.daemonSets = append(v.daemonSets, group)
		}
	}
	for _, workload := range source.Workloads {
		if workload.Managed != nil && workload.Managed.React != nil {
			v.operated = append(v.operated, workload)
		}
	}
	return v
}

// Moves counts the times that a pod has come to or left a node, or a node has changed.
func (v *view) Moves() int { return v.moves }

// GroupOf is nil for a probe.
func (v *view) GroupOf(pod *corev1.Pod) *model.Group {
	if i, err := strconv.Atoi(pod.Annotations[model.GroupAnnotation]); err == nil && i >= 0 && i < len(v.groups) {
		return v.groups[i]
	}
	return nil
}

// PodsOn returns a node's pods by name.
func (v *view) PodsOn(node string) []*corev1.Pod { return v.onNode[node].sorted() }

// PodsOf returns a workload's pods by name.
func (v *view) PodsOf(workload *model.Workload) []*corev1.Pod {
	pods := podSet{}
	for _, group := range workload.Groups {
		maps.Copy(pods, v.inGroup[group])
	}
	return pods.sorted()
}

// Unschedulable returns the pods for which the scheduler has found no node, by name.
func (v *view) Unschedulable() []*corev1.Pod {
	return slices.DeleteFunc(v.unsettled.sorted(), func(pod *corev1.Pod) bool {
		return bound(pod) || objects.Unschedulable(pod) == "" || v.GroupOf(pod) == nil
	})
}

// Remaining returns those of the pods that are still there and not terminating, as they are now.
func (v *view) Remaining(pods []*corev1.Pod) (staying []*corev1.Pod) {
	for _, pod := range pods {
		if now := v.pods[pod.UID]; live(now) {
			staying = append(staying, now)
		}
	}
	return staying
}

// observe takes in a pod's new state, which is nil once it is gone.
func (v *view) observe(uid types.UID, now *corev1.Pod) {
	before := v.pods[uid]
	pod := now
	if pod == nil {
		pod = before
	}
	if pod == nil {
		return
	}
	if _, noted := v.toPutBack[uid]; !noted {
		v.toPutBack[uid] = before
	}
	if v.toPutBack[uid] == nil && now == nil {
		delete(v.toPutBack, uid)
	}
	put(v.pods, uid, now, now != nil)
	put(v.unsettled, uid, now, now != nil && (!live(now) || !started(now)))
	v.account(before, now)
	group := v.GroupOf(pod)
	if group == nil {
		return
	}
	v.touched[group] = true
	index(v.inGroup, group, uid, now, now != nil)
	index(v.onNode, pod.Spec.NodeName, uid, now, bound(now))
	for _, claim := range model.Claims(pod) {
		index(v.mounting, claim, uid, now, now != nil && started(now))
	}
	if bound(before) != bound(now) {
		v.moves++
	}
	v.recordPod(group, before, now)
}

func put(set podSet, uid types.UID, pod *corev1.Pod, member bool) {
	if member {
		set[uid] = pod
	} else {
		delete(set, uid)
	}
}

func index[K comparable](sets map[K]podSet, key K, uid types.UID, pod *corev1.Pod, member bool) {
	if sets[key] == nil {
		sets[key] = podSet{}
	}
	put(sets[key], uid, pod, member)
}

func live(pod *corev1.Pod) bool    { return pod != nil && pod.DeletionTimestamp == nil }
func bound(pod *corev1.Pod) bool   { return pod != nil && pod.Spec.NodeName != "" }
func started(pod *corev1.Pod) bool { return pod.Status.StartTime != nil }
func serving(pod *corev1.Pod) bool { return live(pod) && objects.PodReady(pod) }
