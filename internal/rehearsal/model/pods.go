package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/shakedown/shakedown/internal/kube/objects"
)

// addPods gives each pod that is there to stay its group.
func (b *builder) addPods() {
	for _, source := range b.source.Pods {
		name := refer("Pod", source)
		switch {
		case objects.Finished(source):
			b.adjusted.add("finished pods dropped", name.String())
		case source.DeletionTimestamp != nil && !b.blocksReplacement(source):
			b.adjusted.add("terminating pods dropped", name.String())
		case source.Spec.NodeName != "" && b.nodes[source.Spec.NodeName] == nil:
			b.adjusted.add("pods of nodes that are gone dropped", name.String())
			if objects.PodReady(source) {
				b.groupOf(source).Workload.markUnmodelled(fmt.Sprintf("%s is Ready on %s, which is not in the snapshot", source.Name, source.Spec.NodeName))
			}
		default:
			group := b.groupOf(source)
			group.Pods = append(group.Pods, &Pod{Pod: source.DeepCopy()})
		}
	}
}

// blocksReplacement decides on a terminating pod whose successor must wait for it. On a dead node it waits for good.
// An operator's is kept while it restarts, since nothing in the twin would know to make it again.
func (b *builder) blocksReplacement(pod *corev1.Pod) bool {
	owner, _ := controllerOf(pod)
	node, claims := b.nodes[pod.Spec.NodeName], Claims(pod)
	switch {
	case node == nil || !owner.is(statefulSet) && (owner.group == "" || len(claims) == 0):
		return false
	case !objects.NodeReady(node):
		return true
	case b.source.TakenAt.Sub(pod.DeletionTimestamp.Time) > young:
		b.groupOf(pod).Workload.markUnmodelled(pod.Name + " has long been Terminating, so it is not replaced, and a drain may wait for it")
		return true
	default:
		return owner.group != "" && !slices.ContainsFunc(b.source.Pods, func(other *corev1.Pod) bool {
			return other.DeletionTimestamp == nil && other.Namespace == pod.Namespace && slices.Equal(Claims(other), claims)
		})
	}
}

func (b *builder) groupOf(pod *corev1.Pod) *Group {
	name := refer("Pod", pod)
	owner, owned := controllerOf(pod)
	if _, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; mirror || owner.is("Node") {
		return b.group(b.workload(Static, name), name)
	}
	if !owned {
		return b.group(b.workload(Bare, name), name)
	}
	if group := b.groups[owner]; group != nil && !owner.is("Pod") {
		return group
	}
	workload := b.workloadWithoutController(owner, pod)
	group := b.group(workload, name)
	group.standsIn = workload.Kind != Static
	return group
}

// workloadWithoutController is for a pod whose owner the twin does not run.
func (b *builder) workloadWithoutController(owner reference, source *corev1.Pod) *Workload {
	switch pod := refer("Pod", source); {
	case owner.is(job):
		return b.workload(Batch, owner)
	case owner.is("ReplicationController"):
		return b.workload(Replicated, owner)
	case owner.is(replicaSet):
		// A Deployment names its ReplicaSets after itself and the hash on their pods.
		if name, hashed := strings.CutSuffix(owner.name, "-"+source.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); hashed {
			b.owners[owner] = reference{kind: deployment, namespace: owner.namespace, name: name}
		}
		return b.noteMissingOwner(owner, pod, b.workload(Replicated, owner))
	case owner.is(statefulSet):
		return b.noteMissingOwner(owner, pod, b.workload(Stateful, owner))
	case owner.is(daemonSet):
		return b.noteMissingOwner(owner, pod, b.workload(Static, owner))
	case b.isDaemonOfOperator(source):
		return b.workload(Static, owner)
	default:
		workload := b.workload(Operated, owner)
		workload.Postgres = owner.group == "postgresql.cnpg.io" && owner.kind == "Cluster"
		return workload
	}
}

// isDaemonOfOperator goes by the affinity with which a DaemonSet, and each of its imitations, names a pod's node.
// A pod with a claim or a budget is more than that.
func (b *builder) isDaemonOfOperator(pod *corev1.Pod) bool {
	return NodeMeantFor(pod) != "" && pod.Spec.NodeName != "" && len(Claims(pod)) == 0 &&
		!slices.ContainsFunc(b.source.Budgets, func(budget *policyv1.PodDisruptionBudget) bool {
			return budget.Namespace == pod.Namespace && selectorOrAll(budget.Spec.Selector).Matches(labels.Set(pod.Labels))
		})
}

// NodeMeantFor is the one node that a pod's affinity names, or empty.
func NodeMeantFor(pod *corev1.Pod) string {
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil && affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			if len(term.MatchFields) == 1 && term.MatchFields[0].Operator == corev1.NodeSelectorOpIn && len(term.MatchFields[0].Values) == 1 {
				return term.MatchFields[0].Values[0]
			}
		}
	}
	return ""
}

// findTasks takes an operator's pods for a Job's if they run to an end and no Service sends them traffic: a CI runner, say.
func (b *builder) findTasks() {
	for _, workload := range b.Workloads {
		if workload.Kind == Operated && !workload.Postgres && len(workload.Services) == 0 && !slices.ContainsFunc(workload.Groups, func(group *Group) bool {
			return cmp.Or(group.Pods[0].Spec.RestartPolicy, corev1.RestartPolicyAlways) == corev1.RestartPolicyAlways
		}) {
			workload.Kind = Batch
			if slices.Contains(b.source.Denied, "Service") {
				b.Missing["Service"] = cmp.Or(b.Missing["Service"], "the cluster refused to list them, and "+workload.Owner+" counts as a Job only if none selects it")
			}
		}
	}
}

// noteMissingOwner records that a pod's controller is not in the snapshot.
func (b *builder) noteMissingOwner(owner, pod reference, workload *Workload) *Workload {
	if b.source.Has(owner.kind) {
		workload.markUnmodelled(fmt.Sprintf("%s, which owns %s, is not in the snapshot", owner, pod.name))
	} else {
		b.noteMissing(owner.kind, pod.String())
	}
	return workload
}
