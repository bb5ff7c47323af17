package virtualkubelet

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/openstack/zun"
)

// Zun's smallest container, and the longest capsule name that the names which Zun derives from it allow.
const (
	leastCores     = 0.1
	leastMebibytes = 4
	longestName    = 200
)

// translate describes a pod, whose environment is resolved, to Zun. volumes has the Cinder ids by the pod's names for them.
func translate(pod *corev1.Pod, owner zun.Owner, zone string, volumes map[string]string) zun.Template {
	template := zun.Template{
		Zone:     zone,
		Metadata: zun.Metadata{Name: fmt.Sprintf("%.*s", longestName, pod.Namespace+"-"+pod.Name), Owner: owner},
		Spec:     zun.Spec{RestartPolicy: string(pod.Spec.RestartPolicy)},
	}
	spec := &template.Spec
	for _, container := range allContainers(pod) {
		translated := translateContainer(container)
		for _, mount := range container.VolumeMounts {
			id, inCinder := volumes[mount.Name]
			if !inCinder {
				continue
			}
			// Named by id: Zun refuses a name of one letter, and would attach twice a volume that has two.
			volume := zun.Volume{Name: id}
			volume.Cinder.ID = id
			if !slices.Contains(spec.Volumes, volume) {
				spec.Volumes = append(spec.Volumes, volume)
			}
			translated.Mounts = append(translated.Mounts, zun.Mount{Volume: id, Path: mount.MountPath})
		}
		if runsFirst(pod, container) {
			spec.InitContainers = append(spec.InitContainers, translated)
		} else {
			spec.Containers = append(spec.Containers, translated)
		}
	}
	var ids []string
	for _, volume := range spec.Volumes {
		ids = append(ids, volume.Cinder.ID)
	}
	template.Metadata.Owner.Volumes = strings.Join(ids, ",")
	return template
}

func translateContainer(container *corev1.Container) zun.ContainerSpec {
	spec := zun.ContainerSpec{
		Image: container.Image, PullPolicy: string(container.ImagePullPolicy), WorkDir: container.WorkingDir,
		Env: map[string]string{}, Stdin: container.Stdin, TTY: container.TTY,
	}
	for _, variable := range container.Env {
		spec.Env[variable.Name] = variable.Value
	}
	spec.Command, spec.Args = expand(container.Command, spec.Env), expand(container.Args, spec.Env)
	for _, port := range container.Ports {
		if port.Protocol != corev1.ProtocolSCTP {
			spec.Ports = append(spec.Ports, zun.Port{Number: port.ContainerPort, Protocol: string(port.Protocol)})
		}
	}
	// Zun makes shares of the CPU, as Kubernetes does of a request, and a hard limit of the memory.
	requests, limits := container.Resources.Requests, container.Resources.Limits
	if milliCPU := cmp.Or(requests.Cpu().MilliValue(), limits.Cpu().MilliValue()); milliCPU > 0 {
		spec.Resources.Requests.Cores = max(leastCores, float64(milliCPU)/1000)
	}
	if size := cmp.Or(limits.Memory().Value(), requests.Memory().Value()); size > 0 {
		spec.Resources.Requests.Mebibytes = max(leastMebibytes, (size-1)>>20+1)
	}
	return spec
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces $(NAME) and $$ as a kubelet does. The library does it only within the environment.
func expand(words []string, environment map[string]string) []string {
	var expanded []string
	for _, word := range words {
		expanded = append(expanded, reference.ReplaceAllStringFunc(word, func(found string) string {
			if found == "$$" {
				return "$"
			}
			if value, set := environment[found[2:len(found)-1]]; set {
				return value
			}
			return found
		}))
	}
	return expanded
}

func allContainers(pod *corev1.Pod) []*corev1.Container {
	var all []*corev1.Container
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			all = append(all, &containers[i])
		}
	}
	return all
}

// runsFirst is true of an init container, unless it is a sidecar: Zun would wait for that to end.
func runsFirst(pod *corev1.Pod, container *corev1.Container) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(first corev1.Container) bool {
		return first.Name == container.Name && first.RestartPolicy == nil
	})
}

func marker(pod *corev1.Pod, container *corev1.Container) string {
	return string(pod.UID) + "/" + container.Name
}
