package twin

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
)

// hasItsPods says when to stop waiting for a controller. What it does is up to the controller.
func (t *Twin) hasItsPods(group *model.Group) bool {
	switch {
	case t.uncontrolled[group]:
		return true
	case group.ReplicaSet != nil:
		count := int32(0)
		for _, pod := range t.inGroup[group] {
			if live(pod) {
				count++
			}
		}
		return count == *group.ReplicaSet.Spec.Replicas
	case group.StatefulSet != nil:
		return !slices.Contains(t.reachableOrdinals(group), nil)
	case group.DaemonSet != nil:
		return t.coversItsNodes(group)
	default:
		return true
	}
}

// reachableOrdinals returns a StatefulSet's pods as far as its controller gets, with nil for one that is missing.
func (t *Twin) reachableOrdinals(group *model.Group) (pods []*corev1.Pod) {
	byName := t.inGroup[group].byName()
	for _, name := range model.PodNames(group.StatefulSet) {
		pods = append(pods, byName[name])
		if group.StatefulSet.Spec.PodManagementPolicy != appsv1.ParallelPodManagement && !serving(byName[name]) {
			break
		}
	}
	return pods
}

// replaces reports whether the pod's controller would make it again at once.
func (t *Twin) replaces(group *model.Group, pod *corev1.Pod) bool {
	if t.uncontrolled[group] || t.notAdmitted[group] != "" || group.Template() == nil {
		return false
	}
	return group.StatefulSet == nil || slices.Contains(t.reachableOrdinals(group), pod)
}

func (t *Twin) coversItsNodes(group *model.Group) bool {
	spec := objects.DaemonPod(group.DaemonSet.Spec.Template.Spec)
	present, staying := map[string]bool{}, map[string]bool{}
	for _, pod := range t.inGroup[group] {
		node := cmp.Or(pod.Spec.NodeName, model.NodeMeantFor(pod))
		if t.nodes[node] == nil && !bound(pod) {
			return false
		}
		present[node], staying[node] = true, staying[node] || live(pod)
	}
	selects := objects.NodeFilter(spec)
	for name, node := range t.nodes {
		selected := selects(node)
		missing := !present[name] && selected && objects.Tolerates(spec, node)
		unwanted := staying[name] && (!selected || !objects.ToleratesEffects(spec, node, corev1.TaintEffectNoExecute))
		if missing || unwanted {
			return false
		}
	}
	return true
}
