package dryrun

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// newPod returns the pod that any controller makes of its template.
func newPod(kind string, controller metav1.Object, template corev1.PodTemplateSpec) *corev1.Pod {
	owner := metav1.NewControllerRef(controller, appsv1.SchemeGroupVersion.WithKind(kind))
	owner.BlockOwnerDeletion = nil // some clusters allow it only to those who may update the controller's finalizers
	template = *template.DeepCopy()
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       controller.GetNamespace(),
			GenerateName:    controller.GetName() + "-",
			Labels:          template.Labels,
			Annotations:     template.Annotations,
			Finalizers:      template.Finalizers,
			OwnerReferences: []metav1.OwnerReference{*owner},
		},
		Spec: template.Spec,
	}
}

// statefulSetPod returns the pod of the highest ordinal, which is the first to get the present template.
func statefulSetPod(set *appsv1.StatefulSet) *corev1.Pod {
	ordinal := ptr.Deref(set.Spec.Replicas, 1) - 1
	if set.Spec.Ordinals != nil {
		ordinal += set.Spec.Ordinals.Start
	}
	pod := newPod("StatefulSet", set, set.Spec.Template)
	pod.Name = fmt.Sprintf("%s-%d", set.Name, ordinal)
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, set.Spec.ServiceName
	metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.StatefulSetPodNameLabel, pod.Name)
	metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.PodIndexLabel, fmt.Sprint(ordinal))
	metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.ControllerRevisionHashLabelKey, set.Status.UpdateRevision)
	for _, claim := range set.Spec.VolumeClaimTemplates {
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name + "-" + pod.Name}}
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == claim.Name })
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: source})
	}
	return pod
}

// daemonSetPod returns the pod for the node of an existing one, which is nil if the DaemonSet runs nowhere.
func daemonSetPod(set *appsv1.DaemonSet, existing *corev1.Pod) *corev1.Pod {
	pod := newPod("DaemonSet", set, set.Spec.Template)
	metav1.SetMetaDataLabel(&pod.ObjectMeta, "pod-template-generation", set.Annotations[appsv1.DeprecatedTemplateGeneration])
	addDaemonTolerations(&pod.Spec)
	if existing != nil {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.ControllerRevisionHashLabelKey, existing.Labels[appsv1.ControllerRevisionHashLabelKey])
		requireNode(&pod.Spec, existing.Spec.NodeName)
	}
	return pod
}

// addDaemonTolerations adds those that the DaemonSet controller gives every pod.
func addDaemonTolerations(spec *corev1.PodSpec) {
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			added := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
			spec.Tolerations = slices.DeleteFunc(spec.Tolerations, func(own corev1.Toleration) bool { return own.MatchToleration(&added) })
			spec.Tolerations = append(spec.Tolerations, added)
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure)
	tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeUnschedulable)
	if spec.HostNetwork {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
}

// requireNode replaces the required node affinity, as the DaemonSet controller does.
func requireNode(spec *corev1.PodSpec, node string) {
	byName := corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}
	spec.Affinity = cmp.Or(spec.Affinity, &corev1.Affinity{})
	spec.Affinity.NodeAffinity = cmp.Or(spec.Affinity.NodeAffinity, &corev1.NodeAffinity{})
	spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{byName}}},
	}
}
