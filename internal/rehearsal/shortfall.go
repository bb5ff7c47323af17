package rehearsal

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
)

// A shortfall follows a workload from the loss of a pod until it is whole again.
type shortfall struct {
	// lacks is how many replicas it was short of after the last step, and nodes are where that grew.
	lacks int
	nodes []string
	// recent are the nodes that it has left since that step.
	recent []string
	// stall is set if the workload was whole until that stall was forced.
	stall *entry
}

func (d *drill) lacks(workload *model.Workload) int {
	return d.baseline[workload] - d.twin.Ready(workload)
}

func (d *drill) noteMove(workload *model.Workload, node string) {
	if d.moved[workload] == nil {
		d.moved[workload] = &shortfall{stall: d.stallOf(workload)}
	}
	d.moved[workload].recent = union(d.moved[workload].recent, []string{node})
}

// takeStock forgets the workloads that are whole.
func (d *drill) takeStock() {
	for workload, short := range d.moved {
		lacks := d.lacks(workload)
		if lacks > short.lacks {
			short.nodes = union(short.nodes, short.recent)
		}
		if short.lacks, short.recent = lacks, nil; lacks <= 0 {
			delete(d.moved, workload)
		}
	}
}

// reportShortfalls is for when nothing more is to come.
func (d *drill) reportShortfalls(after string) {
	d.takeStock()
	for _, workload := range d.plan.Workloads {
		short := d.moved[workload]
		if short == nil {
			continue
		}
		code := finding.NeverReturns
		message := fmt.Sprintf("%s, it has %d of its %d Ready replicas", after, d.twin.Ready(workload), d.baseline[workload])
		fix := "correct its nodeSelector, affinity or tolerations"
		if pod := d.firstUnready(workload); pod != nil {
			message, fix = fmt.Sprintf("%s: %s %s", message, pod.Name, d.twin.WhyUnready(pod)), d.fixFor(pod)
			if maybe := d.mightBePlaced(pod); maybe != "" {
				code, message = finding.Unmodelled, message+"; "+maybe
			}
		} else if workload.Kind == model.Daemon {
			message += ": its controller no longer wants a pod on every node that had one"
			fix = d.fixForSelector(&workload.Groups[0].Template().Spec)
		}
		d.forcing = map[*model.Workload]*entry{nil: short.stall}
		d.report(workload, code, message, fix, short.nodes...)
	}
	d.forcing = nil
	clear(d.moved)
}

// firstUnready prefers a pod that waits for a node, then one that cannot start, then one on a lost node, to one that was failing anyway.
func (d *drill) firstUnready(workload *model.Workload) *corev1.Pod {
	pods := slices.DeleteFunc(d.twin.PodsOf(workload), func(pod *corev1.Pod) bool { return d.twin.WhyUnready(pod) == "" })
	if len(pods) == 0 {
		return nil
	}
	rank := func(pod *corev1.Pod) int {
		switch {
		case pod.Spec.NodeName == "":
			return 0
		case pod.Status.StartTime == nil:
			return 1
		case !d.twin.Alive(pod.Spec.NodeName):
			return 2
		default:
			return 3
		}
	}
	return slices.MinFunc(pods, func(a, b *corev1.Pod) int { return rank(a) - rank(b) })
}
