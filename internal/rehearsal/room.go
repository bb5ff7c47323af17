package rehearsal

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storage "k8s.io/component-helpers/storage/volume"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/internal/rehearsal/twin"
)

// mightBePlaced says what, in the real cluster, could find a node for a pod that the twin leaves Pending. It is empty if nothing could.
func (d *drill) mightBePlaced(pod *corev1.Pod) string {
	switch {
	case pod.Spec.NodeName != "":
		return ""
	case d.workloadOf(pod).Placer != "":
		return d.workloadOf(pod).Placer + " may decide otherwise"
	case d.autoscaler != "" && (d.lacksRoom(pod) || d.lacksKarpenterNode(pod)):
		return d.autoscaler + " may add a node for it"
	default:
		return ""
	}
}

// lacksRoom reports whether one more node, like one that is in service, would take a Pending pod.
func (d *drill) lacksRoom(pod *corev1.Pod) bool {
	if len(d.usableWithVolumes(pod)) == 0 || d.hasLocalVolume(pod) {
		return false
	}
	reason := twin.Obstacles(pod)
	return isFull(reason) || mentions(reason, "anti-affinity") && keepsApartByNode(pod) ||
		mentions(reason, "topology spread") && slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, func(spread corev1.TopologySpreadConstraint) bool {
			return spread.TopologyKey == corev1.LabelHostname
		})
}

// lacksKarpenterNode reports whether the pod would fit the like of a node that Karpenter made, and that is cordoned or lost.
// Of any other autoscaler, nothing shows which nodes it can make.
func (d *drill) lacksKarpenterNode(pod *corev1.Pod) bool {
	return d.options.Drill != ZoneLoss && !d.hasLocalVolume(pod) && len(d.usableWithVolumes(pod)) == 0 && slices.ContainsFunc(d.twin.Nodes(), func(node *corev1.Node) bool {
		if node.Labels["karpenter.sh/nodepool"] == "" {
			return false
		}
		like := node.DeepCopy()
		like.Name, like.Labels[corev1.LabelHostname] = "new", "new"
		like.Spec.Taints = slices.DeleteFunc(like.Spec.Taints, objects.ByCondition)
		return twin.Selects(&pod.Spec, like) && twin.Tolerates(&pod.Spec, like) && d.reaches(pod, like)
	})
}

func (d *drill) usableWithVolumes(pod *corev1.Pod) []*corev1.Node {
	return slices.DeleteFunc(d.usableBy(pod), func(node *corev1.Node) bool { return !d.reaches(pod, node) })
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
	return !slices.ContainsFunc(model.Claims(pod), func(claim string) bool {
		mounted := d.plan.Storage[claim]
		return mounted == nil || mounted.Volume == nil || storage.CheckNodeAffinity(mounted.Volume, node.Labels) != nil ||
			slices.ContainsFunc([]string{corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone}, func(key string) bool {
				zones := mounted.Volume.Labels[key]
				return zones != "" && model.Zone(node) != "" && !slices.Contains(strings.Split(zones, "__"), model.Zone(node))
			})
	})
}

func (d *drill) hasLocalVolume(pod *corev1.Pod) bool {
	return slices.ContainsFunc(model.Claims(pod), func(claim string) bool { return d.plan.Storage[claim] != nil && d.plan.Storage[claim].Local })
}
