package blueprint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/objects"
)

// drawPods gives each pod that is there to stay its group.
func (d *draft) drawPods() {
	for _, source := range d.source.Pods {
		name := refer("Pod", source)
		switch {
		case source.Status.Phase == corev1.PodSucceeded || source.Status.Phase == corev1.PodFailed:
			d.adjusted.add("finished pods dropped", name.String())
		case source.DeletionTimestamp != nil:
			d.adjusted.add("terminating pods dropped", name.String())
		case source.Spec.NodeName != "" && d.nodes[source.Spec.NodeName] == nil:
			d.adjusted.add("pods of nodes that are gone dropped", name.String())
			if objects.PodReady(source) {
				d.groupOf(source).Workload.doubt(fmt.Sprintf("%s is Ready on %s, which is not in the snapshot", source.Name, source.Spec.NodeName))
			}
		default:
			group := d.groupOf(source)
			group.Pods = append(group.Pods, &Pod{Pod: source.DeepCopy()})
		}
	}
}

func (d *draft) groupOf(pod *corev1.Pod) *Group {
	name := refer("Pod", pod)
	owner, owned := controllerOf(pod)
	if _, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; mirror || owner.is("Node") {
		return d.group(d.workload(Static, name), name)
	}
	if !owned {
		return d.group(d.workload(Bare, name), name)
	}
	if group := d.groups[owner]; group != nil && !owner.is("Pod") {
		return group
	}
	workload := d.workloadWithoutController(owner, pod)
	group := d.group(workload, name)
	group.standsIn = workload.Kind != Static
	return group
}

// workloadWithoutController is for a pod whose owner the twin does not run.
func (d *draft) workloadWithoutController(owner reference, source *corev1.Pod) *Workload {
	switch pod := refer("Pod", source); {
	case owner.is(job):
		return d.workload(Batch, owner)
	case owner.is("ReplicationController"):
		return d.workload(Replicated, owner)
	case owner.is(replicaSet):
		// A Deployment names its ReplicaSets after itself and the hash on their pods.
		if name, hashed := strings.CutSuffix(owner.name, "-"+source.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); hashed {
			d.owners[owner] = reference{kind: deployment, namespace: owner.namespace, name: name}
		}
		return d.lacking(owner, pod, d.workload(Replicated, owner))
	case owner.is(statefulSet):
		return d.lacking(owner, pod, d.workload(Stateful, owner))
	case owner.is(daemonSet):
		return d.lacking(owner, pod, d.workload(Static, owner))
	default:
		workload := d.workload(Operated, owner)
		workload.Postgres = owner.group == "postgresql.cnpg.io" && owner.kind == "Cluster"
		return workload
	}
}

// lacking records that a pod's controller is not in the snapshot.
func (d *draft) lacking(owner, pod reference, workload *Workload) *Workload {
	if d.source.Has(owner.kind) {
		workload.doubt(fmt.Sprintf("%s, which owns %s, is not in the snapshot", owner, pod.name))
	} else {
		d.miss(owner.kind, pod.String())
	}
	return workload
}

func (w *Workload) doubt(reason string) { w.Doubt = cmp.Or(w.Doubt, reason) }

// stateOf needs evidence to call an unready pod Starting: to take a failing pod for one would hide a stall.
func (d *draft) stateOf(pod *corev1.Pod, group *Group, rollingOut bool) State {
	switch unbound := pod.Spec.NodeName == ""; {
	case unbound && objects.Unschedulable(pod) == "" && d.isYoung(pod) && len(pod.Spec.SchedulingGates) == 0:
		return Starting
	case unbound && d.isYoung(pod):
		return Waiting
	case unbound:
		return Stuck
	case !objects.NodeReady(d.nodes[pod.Spec.NodeName]):
		return Stranded
	case objects.PodReady(pod):
		return Ready
	case !d.isYoung(pod) || troubled(pod):
		return Failing
	case pod.Status.Phase != corev1.PodRunning || rollingOut || slices.ContainsFunc(group.Pods, d.longReady):
		return Starting
	default:
		return Failing
	}
}

func (d *draft) longReady(pod *Pod) bool { return objects.PodReady(pod.Pod) && !d.isYoung(pod.Pod) }

func troubled(pod *corev1.Pod) bool {
	return slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), func(container corev1.ContainerStatus) bool {
		waiting, ended := container.State.Waiting, container.State.Terminated
		return container.RestartCount > 0 || ended != nil && ended.ExitCode != 0 ||
			waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing"
	})
}
