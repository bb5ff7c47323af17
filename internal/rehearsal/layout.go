package rehearsal

import (
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/internal/rehearsal/twin"
)

// findPiles reports the workloads with all their replicas on one node, and asks the scheduler whether another would take one.
func (d *drill) findPiles(ctx context.Context) error {
	var piles [][]*corev1.Pod
	var probes []*corev1.Pod
	for _, workload := range d.plan.Workloads {
		pods := slices.DeleteFunc(d.twin.PodsOf(workload), func(pod *corev1.Pod) bool { return !objects.PodReady(pod) })
		if !workload.Serves() || len(pods) < 2 || d.twin.Unmodelled(workload) != "" || objects.Virtual(d.twin.Node(pods[0].Spec.NodeName)) ||
			slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != pods[0].Spec.NodeName }) {
			continue
		}
		probe := probeLike(d.twin.GroupOf(pods[0]), pods[0].Labels, pods[0].Spec)
		probe.Spec.NodeName, probe.Spec.PreemptionPolicy = d.twin.GroupOf(pods[0]).Template().Spec.NodeName, new(corev1.PreemptNever)
		avoid(&probe.Spec, pods[0].Spec.NodeName)
		piles, probes = append(piles, pods), append(probes, probe)
	}
	answers, err := d.twin.Ask(ctx, probes)
	for i, answer := range answers {
		node := piles[i][0].Spec.NodeName
		why, fix := d.explainPile(probes[i], answer)
		d.report(d.workloadOf(piles[i][0]), finding.SingleNode, fmt.Sprintf("all %d of its Ready replicas are on %s: %s", len(piles[i]), node, why), fix, node)
	}
	return err
}

func (d *drill) explainPile(probe *corev1.Pod, answer twin.Answer) (why, fix string) {
	others := slices.DeleteFunc(d.twin.Nodes(), func(node *corev1.Node) bool { return !twin.Selects(&probe.Spec, node) })
	said := " (" + answer.Reason + ")"
	switch {
	case len(d.twin.Nodes()) == 1:
		return "there is no other node", "add a node"
	case len(others) == 0:
		return "its node selector or affinity allows no other node", "label a second node for it, or widen its nodeSelector or affinity"
	case answer.Reason == "":
		return "another node would take one, and nothing spreads them", "add a topologySpreadConstraint on " + corev1.LabelHostname + ", then restart it"
	case !slices.ContainsFunc(others, func(node *corev1.Node) bool { return twin.Tolerates(&probe.Spec, node) }):
		return "a taint keeps them off every other node that they select" + said, "tolerate that taint, or add a node without it"
	case isFull(answer.Reason):
		return "no other node has the resources for one" + said, "add a node, or lower its requests, then restart it"
	default:
		return "the affinity of its pods or volumes ties them to it" + said, "loosen that affinity, or use a volume that other nodes can attach"
	}
}

// avoid adds a node to those that a pod's required affinity rules out.
func avoid(spec *corev1.PodSpec, node string) {
	if spec.Affinity == nil {
		spec.Affinity = &corev1.Affinity{}
	}
	if spec.Affinity.NodeAffinity == nil {
		spec.Affinity.NodeAffinity = &corev1.NodeAffinity{}
	}
	required := &spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if *required == nil {
		*required = &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{}}}
	}
	for i := range (*required).NodeSelectorTerms {
		term := &(*required).NodeSelectorTerms[i]
		term.MatchFields = append(term.MatchFields, corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpNotIn, Values: []string{node}})
	}
}

// findStuckRollouts tries the first new pod of each Deployment that may not take an old one down before that is Ready.
func (d *drill) findStuckRollouts(ctx context.Context) error {
	var workloads []*model.Workload
	var probes []*corev1.Pod
	for _, workload := range d.plan.Workloads {
		if workload.Deployment == nil || !mustSurge(workload.Deployment) || d.baseline[workload] == 0 || workload.Placer != "" || d.twin.Unmodelled(workload) != "" {
			continue
		}
		group := workload.Groups[len(workload.Groups)-1]
		probe := probeLike(group, group.Template().Labels, group.Template().Spec)
		// The Deployment's own rules still name the label keys that a new revision changes.
		written := workload.Deployment.Spec.Template.Spec.DeepCopy()
		probe.Spec.Affinity, probe.Spec.TopologySpreadConstraints = written.Affinity, written.TopologySpreadConstraints
		workloads, probes = append(workloads, workload), append(probes, probe)
	}
	answers, err := d.twin.Ask(ctx, probes)
	for i, answer := range answers {
		const start = "its next rolling update keeps every old pod until a new one is Ready, and that one "
		if answer.Reason != "" {
			message := start + "stays Pending: " + answer.Reason
			fix := "set maxUnavailable: 1 in its rollingUpdate, or keep room for one more pod"
			if len(d.usableBy(probes[i])) == 0 {
				fix = d.fixForSelector(&probes[i].Spec)
			} else if d.autoscaler != "" {
				message += "; only a node that " + d.autoscaler + " adds could take it"
			}
			d.report(workloads[i], finding.RolloutStuck, message, fix)
		} else if holder := d.holderOfVolume(workloads[i], answer.Node); holder != "" {
			d.report(workloads[i], finding.RolloutStuck, fmt.Sprintf("%slands on %s, while its ReadWriteOnce volume is attached to %s", start, answer.Node, holder),
				"set its strategy to Recreate, or make it a StatefulSet", holder)
		}
	}
	return err
}

// holderOfVolume names another node that has one of the workload's exclusive volumes, or is empty.
func (d *drill) holderOfVolume(workload *model.Workload, node string) string {
	for _, pod := range d.twin.PodsOf(workload) {
		if node != "" && objects.PodReady(pod) && pod.Spec.NodeName != node &&
			slices.ContainsFunc(model.Claims(pod), func(claim string) bool { return d.plan.Storage[claim] != nil && d.plan.Storage[claim].Exclusive }) {
			return pod.Spec.NodeName
		}
	}
	return ""
}

// mustSurge rounds as the Deployment controller does, which allows one pod to be unavailable if both come to zero.
func mustSurge(deployment *appsv1.Deployment) bool {
	strategy, quarter := deployment.Spec.Strategy, intstr.FromString("25%")
	if strategy.RollingUpdate == nil {
		strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{}
	}
	scaled := func(value *intstr.IntOrString, roundUp bool) int {
		count, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(value, quarter), int(*deployment.Spec.Replicas), roundUp)
		return count
	}
	return strategy.Type != appsv1.RecreateDeploymentStrategyType && scaled(strategy.RollingUpdate.MaxUnavailable, false) == 0 && scaled(strategy.RollingUpdate.MaxSurge, true) > 0
}

// probeLike returns a pod of a new revision, which the group's controller will not take for its own.
func probeLike(group *model.Group, podLabels map[string]string, spec corev1.PodSpec) *corev1.Pod {
	probe := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: group.Namespace, Labels: maps.Clone(podLabels)}, Spec: *spec.DeepCopy()}
	model.Unmerge(&probe.Spec)
	metav1.SetMetaDataLabel(&probe.ObjectMeta, appsv1.DefaultDeploymentUniqueLabelKey, "next")
	if group.ReplicaSet == nil {
		return probe
	}
	if selector, err := metav1.LabelSelectorAsSelector(group.ReplicaSet.Spec.Selector); err != nil || selector.Matches(labels.Set(probe.Labels)) {
		probe.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "shakedown-probe", UID: "none", Controller: new(true)}}
	}
	return probe
}
