// Package replay rebuilds the state of a cluster from its history, one entry at a time, for the rules to look at.
// It ties pods to workloads by their owner references, and does not care whether a twin or a real cluster was recorded.
package replay

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/reports"
)

// A Cluster is as the entries so far have left it.
type Cluster struct {
	reports.Start
	// Workloads and Webhooks are in the order of the history.
	Workloads []*Workload
	Webhooks  []*reports.Webhook
	StuckPods []*reports.StuckPod
	// Pools are those that an upgrade rolls, and NewNodes the nodes that were added and are still there, by name.
	Pools    []*reports.Pool
	NewNodes map[string]*reports.NewNode
	// LostLabels says, of each label that a new node lacked, which node had it and why it is gone.
	LostLabels map[string]string
	// NodeChanges are what the upgrade has done to nodes' labels and taints.
	NodeChanges []string
	// Loss is the one under way, or nil.
	Loss *Loss
	// Moves are those that led to the latest steady point.
	Moves Moves
	// Watch is nil unless the cluster is a real one.
	Watch *Watch

	nodes   map[string]*corev1.Node
	poolOf  map[string]*reports.Pool
	pods    podSet
	onNode  map[string]podSet
	volumes map[string]*reports.Volume
	// claiming are the pods that have a PersistentVolumeClaim.
	claiming podSet
	// pdbs are by namespace, and then by name.
	pdbs map[string]map[string]budget
	// These index the workloads.
	byID, byMember, byPod map[string]*Workload
	// moving are the moves since the latest steady point.
	moving Moves
	// notAdmitted has the API server's words for each workload that it refuses a pod, as of the latest and the next steady point.
	notAdmitted, refusing map[*Workload]string
	// atLimit has, likewise, why no autoscaler adds a node for a workload.
	atLimit, reachingLimit map[*Workload]string
}

// Moves are what happened to pods between two steady points, each in order. The pods are as they were at that moment.
type Moves struct {
	// Removed were told to leave their node.
	Removed []*Pod
	// LastReady were their workload's last Ready pod, and stopped being Ready.
	LastReady []*Pod
}

// New returns an empty cluster.
func New() *Cluster {
	return &Cluster{
		nodes:    map[string]*corev1.Node{},
		pods:     podSet{},
		onNode:   map[string]podSet{},
		volumes:  map[string]*reports.Volume{},
		claiming: podSet{},
		pdbs:     map[string]map[string]budget{},
		byID:     map[string]*Workload{},
		byPod:    map[string]*Workload{},
		byMember: map[string]*Workload{},
		refusing: map[*Workload]string{},

		NewNodes:      map[string]*reports.NewNode{},
		LostLabels:    map[string]string{},
		poolOf:        map[string]*reports.Pool{},
		reachingLimit: map[*Workload]string{},
	}
}

// Apply takes in the next entry.
func (c *Cluster) Apply(entry reports.Entry) {
	c.creditRecoveries(entry.At)
	switch {
	case entry.Start != nil:
		c.Start, c.Watch = *entry.Start, newWatch(*entry.Start)
	case entry.UserWorkload != nil:
		c.addWorkload(*entry.UserWorkload)
	case entry.Unmodelled != nil && entry.Unmodelled.Workload != "":
		c.Workload(entry.Unmodelled.Workload).Unmodelled = true
	case entry.Webhook != nil:
		c.Webhooks = append(c.Webhooks, entry.Webhook)
	case entry.StuckPod != nil:
		c.StuckPods = append(c.StuckPods, entry.StuckPod)
	case entry.Pool != nil:
		c.addPool(entry.Pool)
	case entry.NewNode != nil:
		c.addNewNode(entry.NewNode)
	case entry.AutoscalerLimit != nil:
		c.reachingLimit[c.Workload(entry.AutoscalerLimit.Workload)] = entry.AutoscalerLimit.Reason
	case entry.Redundancy != nil:
		c.Workload(entry.Redundancy.Workload).HoldsPools = true
	case entry.Volume != nil:
		c.volumes[entry.Volume.Claim] = entry.Volume
	case entry.Budget != nil:
		c.applyPDB(entry.Budget)
	case entry.Node != nil:
		c.applyNode(entry.Node)
	case entry.Pod != nil:
		c.applyPod(*entry.Pod)
	case entry.RefusedEviction != nil:
		for _, pod := range c.Pods(entry.RefusedEviction.Pod) {
			pod.RefusedEviction = *entry.RefusedEviction
		}
	case entry.RefusedCreation != nil && entry.RefusedCreation.Workload != "":
		c.refusing[c.Workload(entry.RefusedCreation.Workload)] = entry.RefusedCreation.Message
	case entry.Action != nil:
		c.applyAction(*entry.Action)
	case entry.Steady != nil:
		c.Moves, c.moving = c.moving, Moves{}
		c.notAdmitted, c.refusing = c.refusing, map[*Workload]string{}
		c.atLimit, c.reachingLimit = c.reachingLimit, map[*Workload]string{}
		if c.Loss != nil {
			c.countReturns(entry.Steady.AfterSeconds)
		}
	}
	if c.Watch != nil {
		c.applyWatched(entry)
	}
}

func (c *Cluster) applyAction(action reports.Action) {
	switch action.Verb {
	case reports.Baseline:
		c.Loss = nil
		c.checkLostVolumes()
		c.moving = Moves{}
		for _, workload := range c.Workloads {
			workload.markBaseline()
		}
	case reports.ChangeNode:
		c.NodeChanges = finding.Union(c.NodeChanges, action.Detail)
	case reports.Lose:
		c.beginLoss(action)
	case reports.Fence:
		if c.Loss != nil {
			c.fence()
		}
	}
}
