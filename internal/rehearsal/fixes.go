package rehearsal

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/twin"
)

// fixFor says what would let an unready pod run.
func (d *drill) fixFor(pod *corev1.Pod) string {
	if pod.Spec.NodeName != "" {
		switch {
		case !d.twin.Alive(pod.Spec.NodeName):
			return "drop the nodeName from its template, and any toleration of every taint"
		case pod.Status.StartTime != nil:
			return "make its failing pods Ready first"
		default:
			return "give each replica a claim of its own with a StatefulSet, or use a ReadWriteMany volume"
		}
	}
	reason := twin.Obstacles(pod)
	switch {
	case d.hasLocalVolume(pod):
		return "its volume is on one node's disk: move the data to a volume that other nodes can attach, or replicate it in the application"
	case len(d.usableBy(pod)) == 0:
		return d.fixForSelector(&pod.Spec)
	case len(d.usableWithVolumes(pod)) == 0:
		return "its volume can be attached on no node that is left: keep another node in the volume's zone, or replicate the data across zones"
	case isFull(reason):
		return "add a node that it can use, or lower its requests, so that there is room for it with one node out"
	case mentions(reason, "topology spread"):
		return "set nodeTaintsPolicy: Honor or whenUnsatisfiable: ScheduleAnyway on its topologySpreadConstraints"
	default:
		return "add a node that it can use, or make its required pod affinity or anti-affinity a preferred one"
	}
}

// usableBy returns the nodes in service that the pod selects and tolerates.
func (d *drill) usableBy(pod *corev1.Pod) []*corev1.Node {
	return slices.DeleteFunc(d.twin.Nodes(), func(node *corev1.Node) bool {
		return !objects.NodeReady(node) || !twin.Selects(&pod.Spec, node) || !twin.Tolerates(&pod.Spec, node)
	})
}

// fixForSelector is for a pod that no node in service both matches and admits.
func (d *drill) fixForSelector(spec *corev1.PodSpec) string {
	selected := slices.ContainsFunc(d.twin.Nodes(), func(node *corev1.Node) bool { return twin.Selects(spec, node) })
	switch {
	case len(d.kubeadmDid) > 0 && (!selected || slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == objects.MasterRole })):
		return "select and tolerate " + objects.ControlPlaneRole + " before the upgrade, since " + strings.Join(d.kubeadmDid, ", and ")
	case !selected:
		return "no node matches its nodeSelector or affinity any more: select a label that a pool of nodes has"
	default:
		return "add a second node that it selects and tolerates, or widen its nodeSelector, affinity or tolerations"
	}
}
