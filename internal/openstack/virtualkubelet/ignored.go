package virtualkubelet

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/shakedown/shakedown/internal/openstack/zun"
)

// ignored lists what the pod asks for and its capsule does not do.
func ignored(pod *corev1.Pod, capsule *zun.Capsule) []string {
	spec := pod.Spec
	alwaysAfterInit := spec.RestartPolicy == corev1.RestartPolicyAlways && len(capsule.InitContainers) > 0
	found := those(map[string]bool{
		"hostNetwork, hostPID and hostIPC": spec.HostNetwork || spec.HostPID || spec.HostIPC,
		"the pod's securityContext":        isSet(spec.SecurityContext),
		"dnsConfig and hostAliases":        spec.DNSConfig != nil || len(spec.HostAliases) > 0,
		"imagePullSecrets":                 len(spec.ImagePullSecrets) > 0,
		"activeDeadlineSeconds":            spec.ActiveDeadlineSeconds != nil,
		"runtimeClassName":                 spec.RuntimeClassName != nil,
		"ephemeral containers":             len(spec.EphemeralContainers) > 0,
		"restartPolicy Always after an init container (it restarts on failure, 10 times)": alwaysAfterInit,
	})
	for _, volume := range spec.Volumes {
		if livesOnNode(volume) {
			found = append(found, "the volume "+volume.Name+", which is not in Cinder")
		}
	}
	for _, container := range allContainers(pod) {
		if lacks := ignoredIn(pod, container, counterpart(pod, container, capsule)); len(lacks) > 0 {
			found = append(found, fmt.Sprintf("in %s: %s", container.Name, strings.Join(lacks, ", ")))
		}
	}
	return found
}

func ignoredIn(pod *corev1.Pod, container *corev1.Container, actual zun.Container) []string {
	requests, limits := container.Resources.Requests, container.Resources.Limits
	found := those(map[string]bool{
		"probes":          container.LivenessProbe != nil || container.ReadinessProbe != nil || container.StartupProbe != nil,
		"lifecycle hooks": container.Lifecycle != nil,
		"securityContext": isSet(container.SecurityContext),
		"a restart policy or start order of its own":    container.RestartPolicy != nil,
		"command in place of the image's entrypoint":    len(container.Command) > 0,
		"a change of image":                             actual.Image != "" && actual.Image != container.Image,
		"the CPU limit":                                 !limits.Cpu().IsZero(),
		"memory beyond the request, which is the limit": limits.Memory().IsZero() && !requests.Memory().IsZero(),
		"hostPort":   slices.ContainsFunc(container.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 }),
		"SCTP ports": slices.ContainsFunc(container.Ports, func(port corev1.ContainerPort) bool { return port.Protocol == corev1.ProtocolSCTP }),
	})
	for _, variable := range container.Env {
		from := variable.ValueFrom
		if from != nil && from.FieldRef == nil && from.ConfigMapKeyRef == nil && from.SecretKeyRef == nil {
			found = append(found, "the variable "+variable.Name)
		}
	}
	for _, mount := range container.VolumeMounts {
		attached := func(volume corev1.Volume) bool { return volume.Name == mount.Name && !livesOnNode(volume) }
		if mount.ReadOnly && slices.ContainsFunc(pod.Spec.Volumes, attached) {
			found = append(found, "readOnly on "+mount.Name)
		}
	}
	return found
}

// those returns the keys whose value is true, sorted.
func those(conditions map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(conditions)), func(key string) bool { return !conditions[key] })
}

func isSet[Settings any](settings *Settings) bool {
	return settings != nil && !equality.Semantic.DeepEqual(settings, new(Settings))
}
