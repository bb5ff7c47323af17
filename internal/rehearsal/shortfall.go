package rehearsal

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storage "k8s.io/component-helpers/storage/volume"

	"github.com/shakedown/shakedown/internal/blueprint"
	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/twin"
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

func (d *drill) lacks(workload *blueprint.Workload) int {
	return d.baseline[workload] - d.twin.Ready(workload)
}

func (d *drill) noteMove(workload *blueprint.Workload, node string) {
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
		} else if workload.Kind == blueprint.Daemon {
			message += ": its controller no longer wants a pod on every node that had one"
			fix = d.fixForSelector(&workload.Groups[0].Template().Spec)
		}
		d.forcing = map[*blueprint.Workload]*entry{nil: short.stall}
		d.report(workload, code, message, fix, short.nodes...)
	}
	d.forcing = nil
	clear(d.moved)
}

// firstUnready prefers a pod that waits for a node, then one that cannot start, to one that was failing anyway.
func (d *drill) firstUnready(workload *blueprint.Workload) *corev1.Pod {
	pods := slices.DeleteFunc(d.twin.PodsOf(workload), func(pod *corev1.Pod) bool { return d.twin.WhyUnready(pod) == "" })
	if len(pods) == 0 {
		return nil
	}
	rank := func(pod *corev1.Pod) int {
		return slices.Index([]bool{pod.Spec.NodeName == "", pod.Status.StartTime == nil, !d.twin.Alive(pod.Spec.NodeName), true}, true)
	}
	return slices.MinFunc(pods, func(a, b *corev1.Pod) int { return rank(a) - rank(b) })
}

// mightBePlaced says what, in the real cluster, could find a node for a pod that the twin leaves Pending. It is empty if nothing could.
func (d *drill) mightBePlaced(pod *corev1.Pod) string {
	switch {
	case pod.Spec.NodeName != "":
		return ""
	case d.workloadOf(pod).Placer != "":
		return d.workloadOf(pod).Placer + " may decide otherwise"
	case d.autoscaler != "" && d.lacksRoom(pod):
		return d.autoscaler + " may add a node for it"
	default:
		return ""
	}
}

// lacksRoom reports whether one more node, like one that is in service, would take a Pending pod.
func (d *drill) lacksRoom(pod *corev1.Pod) bool {
	if !slices.ContainsFunc(d.usableBy(pod), func(node *corev1.Node) bool { return d.reaches(pod, node) }) || d.hasLocalVolume(pod) {
		return false
	}
	reason := twin.Obstacles(pod)
	return isFull(reason) || mentions(reason, "anti-affinity") && keepsApartByNode(pod) ||
		mentions(reason, "topology spread") && slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, func(spread corev1.TopologySpreadConstraint) bool {
			return spread.TopologyKey == corev1.LabelHostname
		})
}

func isFull(reason string) bool {
	return mentions(reason, "Insufficient", "Too many pods", "free ports", "max volume count")
}

func mentions(reason string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(reason, phrase) })
}

// keepsApartByNode is false of a pod that needs a whole zone to itself, which a new node would not give it.
func keepsApartByNode(pod *corev1.Pod) bool {
	affinity := pod.Spec.Affinity
	return affinity == nil || affinity.PodAntiAffinity == nil ||
		!slices.ContainsFunc(affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, func(term corev1.PodAffinityTerm) bool {
			return term.TopologyKey != corev1.LabelHostname
		})
}

// reaches reports whether all the pod's volumes can be had on the node.
func (d *drill) reaches(pod *corev1.Pod, node *corev1.Node) bool {
	return !slices.ContainsFunc(blueprint.Claims(pod), func(claim string) bool {
		mounted := d.plan.Storage[claim]
		return mounted == nil || mounted.Volume == nil || storage.CheckNodeAffinity(mounted.Volume, node.Labels) != nil ||
			slices.ContainsFunc([]string{corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone}, func(key string) bool {
				zones := mounted.Volume.Labels[key]
				return zones != "" && blueprint.Zone(node) != "" && !slices.Contains(strings.Split(zones, "__"), blueprint.Zone(node))
			})
	})
}

func (d *drill) hasLocalVolume(pod *corev1.Pod) bool {
	return slices.ContainsFunc(blueprint.Claims(pod), func(claim string) bool { return d.plan.Storage[claim] != nil && d.plan.Storage[claim].Local })
}
