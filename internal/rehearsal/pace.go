package rehearsal

import (
	"time"

	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/reports"
)

// An effort is an amount of work, in moves of a pod by Kubernetes.
type effort float64

// These come from profiles of the benchmarks.
const (
	effortOfANode effort = 2
	effortInBulk  effort = 0.01
	// effortToLoseInBulk is for a node whose only pods in the API server are DaemonSets'.
	effortToLoseInBulk effort = 1
	// effortToRecord is for each pod of the cluster, at the start of a repeat and in the report.
	effortToRecord effort = 0.005
	// A new twin starts a control plane, and a reset only the controller manager.
	effortToStart   effort = 60
	effortToRestart effort = 20
	// shareToPlace is how much of the effort of moving the pods it takes to load them, or to put them back.
	shareToPlace effort = 0.2
	// allowance is for what cannot be foreseen, such as a close call or a new node. That only ever adds.
	allowance effort = 1.25
)

// efforts are those of draining or losing each node.
type efforts map[string]effort

func (r *rehearsal) effortsWith(inBulk func(*model.Workload) bool) efforts {
	oneByOne, ofBulk := map[string]effort{}, map[string]effort{}
	for _, group := range r.model.Groups {
		for _, pod := range group.Pods {
			switch {
			case inBulk(group.Workload):
				ofBulk[pod.Spec.NodeName] += effortInBulk
			case !group.Workload.Kind.StaysOnNode():
				oneByOne[pod.Spec.NodeName]++
			}
		}
	}
	all := efforts{}
	for _, node := range r.model.Nodes {
		name := node.Name
		all[name] = oneByOne[name] + ofBulk[name] + r.effortOfNode(name, oneByOne[name] == 0 && ofBulk[name] > 0)
	}
	return all
}

// effortOfNode leaves out its pods' moves.
func (r *rehearsal) effortOfNode(name string, allInBulk bool) effort {
	switch {
	case allInBulk && r.options.Kind != reports.Upgrade:
		return effortToLoseInBulk
	case allInBulk && r.poolOf[name].Strategy == reports.InPlace:
		return 0
	default:
		return effortOfANode
	}
}

func (e efforts) of(steps []step) (sum effort) {
	for _, step := range steps {
		for _, node := range step.nodes {
			sum += e[node]
		}
	}
	return sum
}

// A pace takes what is left of a rehearsal to go as fast as the steps that are done.
type pace struct {
	took time.Duration
	done effort
}

// timeFor is 0 while nothing has been timed.
func (p pace) timeFor(left effort) time.Duration {
	if p.done == 0 {
		return 0
	}
	return time.Duration(float64(p.took) * float64(left/p.done))
}
