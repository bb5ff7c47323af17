package model

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/snapshot"
)

// followWritten gives a spec that is modelled on a live pod those fields of its controller's template that a pod may not show:
// the template has changed, the pod was resized, or admission would now fill in other defaults.
func (b *builder) followWritten(group *Group, written, spec *corev1.PodSpec) {
	if group.standsIn { // it has no template
		return
	}
	spec.ServiceAccountName = cmp.Or(written.ServiceAccountName, spec.ServiceAccountName)
	spec.RuntimeClassName = cmp.Or(written.RuntimeClassName, spec.RuntimeClassName)
	mutated := !b.knows("MutatingWebhookConfiguration") || slices.ContainsFunc(b.mutating, func(hook *Webhook) bool { return b.seenBy(hook)(group) })
	// A class that the template does not name was the default one, or a webhook's choice.
	if written.PriorityClassName != "" || b.Admits(priority) && (!mutated || b.priorityClass(spec.PriorityClassName) == nil) {
		spec.PriorityClassName = written.PriorityClassName
	}
	resized := slices.ContainsFunc(group.Pods, func(pod *Pod) bool { return snapshot.Resized(pod.Pod) })
	for _, own := range containersOf(written) {
		for _, container := range containersOf(spec) {
			if container.Name == own.Name {
				b.followResources(group.Namespace, &container.Resources, own.Resources, mutated, resized)
			}
		}
	}
}

// followResources takes the template's, unless a webhook may set others, as a VerticalPodAutoscaler's does.
// The live pod is then the best guess, raised to what a resize or an older LimitRange may have left too low.
func (b *builder) followResources(namespace string, live *corev1.ResourceRequirements, written corev1.ResourceRequirements, mutated, resized bool) {
	if !mutated && b.knows("LimitRange") {
		*live = written
		return
	}
	if resized {
		live.Requests, live.Limits = raised(live.Requests, written.Requests), raised(live.Limits, written.Limits)
	}
	for name, request := range b.defaultRequests(namespace) {
		_, requested := written.Requests[name]
		_, limited := written.Limits[name]
		if !requested && !limited && request.Cmp(live.Requests[name]) > 0 {
			delete(live.Requests, name)
			delete(live.Limits, name)
		}
	}
}

func raised(list, floor corev1.ResourceList) corev1.ResourceList {
	result := corev1.ResourceList{}
	maps.Copy(result, list)
	for name, least := range floor {
		if least.Cmp(list[name]) > 0 {
			result[name] = least
		}
	}
	return result
}

func (b *builder) defaultRequests(namespace string) (defaults corev1.ResourceList) {
	for _, limits := range b.source.LimitRanges {
		for _, limit := range limits.Spec.Limits {
			if limits.Namespace == namespace && limit.Type == corev1.LimitTypeContainer {
				defaults = raised(defaults, limit.DefaultRequest)
			}
		}
	}
	return defaults
}
