package workload

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
)

// TolerateVirtual lets the pods onto virtual nodes.
func TolerateVirtual() Option {
	return Tolerate(corev1.Toleration{Key: objects.VirtualTaint.Key, Operator: corev1.TolerationOpExists})
}

// SelectVirtual keeps the pods off every node but the virtual ones, whose taint they do not thereby tolerate.
func SelectVirtual() Option { return Select(objects.VirtualLabel, objects.VirtualValue) }

// Virtual has the pods run on virtual nodes.
func Virtual() Option { return func(d *Definition) { d.Apply(TolerateVirtual(), SelectVirtual()) } }

// AvoidVirtual keeps the pods off virtual nodes, whatever they tolerate.
func AvoidVirtual() Option {
	return requireNodes(corev1.NodeSelectorRequirement{Key: objects.VirtualLabel, Operator: corev1.NodeSelectorOpNotIn, Values: []string{objects.VirtualValue}})
}

// Mount gives the pods the volume of a PVC.
func Mount(claim string) Option {
	return Pod(func(pod *corev1.PodSpec) {
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: claim, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
		}})
		pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, corev1.VolumeMount{Name: claim, MountPath: "/" + claim})
	})
}
