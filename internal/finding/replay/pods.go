package replay

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shakedown/shakedown/internal/kube/unschedulable"
	"github.com/shakedown/shakedown/reports"
)

// A Pod is a pod's latest state. Its Demands are never nil.
type Pod struct {
	reports.Pod
	Workload *Workload
	// RefusedEviction is the latest, or zero.
	RefusedEviction reports.RefusedEviction
	// WasReady is true if it has ever been.
	WasReady bool
	// LostVolume is one whose data is all on lost nodes. The pod then counts as unready, whatever was recorded.
	LostVolume *reports.Volume

	recordedReady bool
	// restartsBefore are those that it had at the start of a watch.
	restartsBefore int
}

// Serving reports whether the pod is Ready and has not been told to go.
func (p *Pod) Serving() bool { return p.Ready && !p.Leaving() }

// SchedulerSaid returns why the scheduler found the pod no node.
func (p *Pod) SchedulerSaid() unschedulable.Message { return unschedulable.Parse(p.Unschedulable) }

// Request returns what the pod takes of a node's resource, in thousandths.
func (p *Pod) Request(name corev1.ResourceName) int64 {
	switch request := p.Demands.Requests[name]; {
	case p.Finished():
		return 0
	case name == corev1.ResourcePods:
		return 1000
	default:
		return request.MilliValue()
	}
}

// Finished reports whether the pod has stopped permanently, and stays.
func (p *Pod) Finished() bool {
	return (p.Phase == corev1.PodSucceeded || p.Phase == corev1.PodFailed) && !p.Leaving()
}

type podSet map[types.UID]*Pod

func (s podSet) sorted() []*Pod {
	return slices.SortedFunc(maps.Values(s), func(a, b *Pod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

// Pods returns those of the pods that are still there.
func (c *Cluster) Pods(uids ...types.UID) (pods []*Pod) {
	for _, uid := range uids {
		if pod := c.pods[uid]; pod != nil {
			pods = append(pods, pod)
		}
	}
	return pods
}

// PodsOn returns a node's pods by name.
func (c *Cluster) PodsOn(node string) []*Pod { return c.onNode[node].sorted() }

func (c *Cluster) applyPod(state reports.Pod) {
	before := cmp.Or(c.pods[state.UID], &Pod{})
	state.Demands = cmp.Or(state.Demands, before.Demands, &reports.Demands{})
	now := *before
	now.Pod, now.WasReady = state, before.WasReady || state.Ready
	if now.Workload == nil {
		now.Workload = c.workloadOf(state)
	}
	now.recordedReady, now.LostVolume = state.Ready, c.lostVolumeOf(&now)
	now.Ready = state.Ready && now.LostVolume == nil
	c.index(before, &now)
	if c.Watch != nil {
		c.Watch.Moved = &now
	}

	if before.Node != "" && !before.Leaving() && now.Leaving() {
		c.moving.Removed = append(c.moving.Removed, &now)
	}
	switch {
	case !before.Serving() && now.Serving():
		now.Workload.Ready++
	case before.Serving() && !now.Serving():
		now.Workload.Ready--
		if now.Workload.Ready == 0 {
			c.moving.LastReady = append(c.moving.LastReady, &now)
		}
	}
}

func (c *Cluster) index(before, now *Pod) {
	delete(c.onNode[before.Node], now.UID)
	delete(c.claiming, now.UID)
	if c.onNode[now.Node] == nil {
		c.onNode[now.Node] = podSet{}
	}
	sets := []podSet{c.pods, c.onNode[now.Node], now.Workload.pods}
	if len(now.Demands.Claims) > 0 {
		sets = append(sets, c.claiming)
	}
	for _, set := range sets {
		if now.Deleted {
			delete(set, now.UID)
		} else {
			set[now.UID] = now
		}
	}
}
