package replay

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/reports"
)

// A Loss is that of one node or zone.
type Loss struct {
	Name  string
	Nodes []string
	// Affected are the workloads that lost Ready pods, in the order of the cluster's.
	Affected []*Affected
	// Fenced is true once a person has stepped in.
	Fenced bool

	// before has all the cluster's nodes as they were.
	before []*corev1.Node
	// booted has when each node that was added since is Ready, at the latest.
	booted map[string]reports.Seconds
}

// An Affected is a workload that lost Ready pods. Its Recovery counts what returned before the nodes were fenced.
type Affected struct {
	Workload *Workload
	reports.Recovery
	Nodes []string
	// FirstBack is when the first of those pods was replaced.
	FirstBack reports.Seconds
	// WaitedFor says what kept replicas from returning when the cluster had done all that it could, or is empty.
	WaitedFor string

	// counted are the pods that have been seen Ready.
	counted map[types.UID]bool
}

// Has reports whether the node is among those that are lost.
func (l *Loss) Has(node string) bool { return slices.Contains(l.Nodes, node) }

// Among returns those of the nodes that are lost, or else one that is: what befalls a pod elsewhere is this loss's doing too.
func (l *Loss) Among(nodes []string) []string {
	lost := slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return !l.Has(node) })
	if len(lost) == 0 {
		return l.Nodes[:min(1, len(l.Nodes))]
	}
	return lost
}

// UsableBeforeLoss reports whether the pod could use any node, if the lost ones came back.
func (c *Cluster) UsableBeforeLoss(pod *Pod) bool {
	return slices.ContainsFunc(c.Loss.before, func(node *corev1.Node) bool { return usable(pod.Demands, node) && c.Reaches(pod, node) })
}

// Back returns how many of the lost replicas have been replaced by now.
func (a *Affected) Back() int { return min(a.Lost, a.Lost-a.Workload.Lacks()) }

func (c *Cluster) beginLoss(action reports.Action) {
	c.Loss = &Loss{Name: action.Target, Nodes: action.Nodes, before: c.Nodes(), booted: map[string]reports.Seconds{}}
	concerned := c.concernedByLoss()
	for _, workload := range c.Workloads {
		if !concerned[workload] || !workload.Kind.Serves() {
			continue
		}
		if affected := c.affect(workload); affected.Lost > 0 {
			c.Loss.Affected = append(c.Loss.Affected, affected)
		}
	}
	c.checkLostVolumes()
}

func (c *Cluster) concernedByLoss() map[*Workload]bool {
	concerned := map[*Workload]bool{}
	for _, node := range c.Loss.Nodes {
		for _, pod := range c.onNode[node] {
			concerned[pod.Workload] = true
		}
	}
	for _, pod := range c.claiming {
		if c.lostVolumeOf(pod) != nil {
			concerned[pod.Workload] = true
		}
	}
	return concerned
}

// affect counts the Ready pods that go with the lost nodes, or whose volumes do.
func (c *Cluster) affect(workload *Workload) *Affected {
	affected := &Affected{Workload: workload, counted: map[types.UID]bool{}}
	affected.Recovery = reports.Recovery{Step: c.Loss.Name, Object: workload.Name, Ready: workload.Baseline}
	for _, pod := range workload.pods {
		affected.counted[pod.UID] = pod.Ready
		switch volume := c.lostVolumeOf(pod); {
		case !pod.Ready:
			continue
		case c.Loss.Has(pod.Node):
			affected.Nodes = finding.Union(affected.Nodes, pod.Node)
		case volume != nil:
			affected.Nodes = finding.Union(affected.Nodes, volume.DataOn...)
		default:
			continue
		}
		affected.Lost++
	}
	slices.Sort(affected.Nodes)
	return affected
}

func (c *Cluster) countReturns(now reports.Seconds) {
	loss := c.Loss
	for name, node := range c.NewNodes {
		if _, seen := loss.booted[name]; !seen {
			loss.booted[name] = now + node.Boot.High
		}
	}
	for _, affected := range loss.Affected {
		if loss.Fenced || affected.Back() <= affected.Returned {
			continue
		}
		times := loss.timesOfNewPods(affected, now)
		if affected.Returned == 0 {
			affected.FirstBack = slices.Min(times)
		}
		affected.Returned, affected.AfterSeconds = affected.Back(), max(affected.AfterSeconds, slices.Max(times))
	}
}

// timesOfNewPods returns when each pod that has just become Ready would have a node. It returns at least one time.
func (l *Loss) timesOfNewPods(affected *Affected, now reports.Seconds) (times []reports.Seconds) {
	for _, pod := range affected.Workload.pods {
		if pod.Serving() && !affected.counted[pod.UID] {
			affected.counted[pod.UID] = true
			times = append(times, max(now, l.booted[pod.Node]))
		}
	}
	if len(times) == 0 {
		return []reports.Seconds{now}
	}
	return times
}

func (c *Cluster) fence() {
	c.Loss.Fenced = true
	for _, affected := range c.Loss.Affected {
		workload := affected.Workload
		if workload.Kind == reports.Daemon { // whose pods on those nodes are not meant to return
			workload.Baseline -= affected.Lost
		} else if pod := c.MostTelling(workload.Pods()); pod != nil && workload.Lacks() > 0 {
			affected.WaitedFor = c.WhyUnready(pod)
		}
	}
}
