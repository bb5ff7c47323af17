package sample

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const revisionAnnotation = "deployment.kubernetes.io/revision"

type replica struct {
	on    *node
	state state
}

// addDeployment gives every Deployment an earlier ReplicaSet, which is empty unless a rollout is under way.
func (t *Team) addDeployment(w Workload, nodes []*node) {
	quarter := intstr.FromString("25%")
	pace := &appsv1.RollingUpdateDeployment{MaxSurge: &quarter, MaxUnavailable: &quarter}
	if w.NoSurge {
		pace = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(0)), MaxUnavailable: new(intstr.FromInt32(1))}
	}
	deployment := &appsv1.Deployment{
		ObjectMeta: t.cluster.meta(t.Namespace, w.Name, w.labels(), t.customOwners(w)...),
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(len(nodes))), Selector: w.selector(), Template: t.template(w),
			Strategy: appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType, RollingUpdate: pace},
		},
	}
	deployment.Annotations = map[string]string{revisionAnnotation: "2"}
	t.claim(w, w.Name, nodes[0], &deployment.Spec.Template.Spec)
	t.cluster.add(deployment)

	var old, updated []replica
	for i, on := range nodes {
		updated = append(updated, replica{on, w.stateOf(i)})
	}
	if w.Updated > 0 {
		old = append(old, updated[w.Updated:]...)
		old = append(old, replica{nodes[0].reserve(w), terminating})
		updated = append(updated[:w.Updated], replica{nodes[w.Updated].reserve(w), starting})
	}
	before := len(t.pods)
	t.addReplicaSet(w, deployment, 1, old)
	t.addReplicaSet(w, deployment, 2, updated)
	all, ready := count(t.pods[before:])
	deployment.Status = appsv1.DeploymentStatus{
		ObservedGeneration: 1, Replicas: all, UpdatedReplicas: int32(len(updated)),
		ReadyReplicas: ready, AvailableReplicas: ready, UnavailableReplicas: all - ready,
	}
	if w.Autoscaled {
		t.addPodAutoscaler(deployment)
	}
}

func (t *Team) addReplicaSet(w Workload, deployment *appsv1.Deployment, revision int, replicas []replica) {
	template, hash := *deployment.Spec.Template.DeepCopy(), fmt.Sprint("6d5f7c9b", revision)
	template.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
	if revision == 1 {
		template.Spec.Containers[0].Image += "-rc.1"
	}
	set := &appsv1.ReplicaSet{
		ObjectMeta: t.cluster.meta(t.Namespace, w.Name+"-"+hash, template.Labels, ownedBy(deployment)),
		Spec:       appsv1.ReplicaSetSpec{Selector: &metav1.LabelSelector{MatchLabels: template.Labels}, Template: template},
	}
	set.Annotations = map[string]string{revisionAnnotation: fmt.Sprint(revision)}
	t.cluster.add(set)
	before := len(t.pods)
	for i, r := range replicas {
		t.addPod(w, fmt.Sprintf("%s-%05d", set.Name, i), template, r.on, r.state, ownedBy(set)).GenerateName = set.Name + "-"
	}
	all, ready := count(t.pods[before:])
	set.Spec.Replicas = &all
	set.Status = appsv1.ReplicaSetStatus{ObservedGeneration: 1, Replicas: all, FullyLabeledReplicas: all, ReadyReplicas: ready, AvailableReplicas: ready}
}

func (t *Team) addPodAutoscaler(deployment *appsv1.Deployment) {
	replicas := *deployment.Spec.Replicas
	t.cluster.add(&autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: t.cluster.meta(t.Namespace, deployment.Name, nil),
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: deployment.APIVersion, Kind: deployment.Kind, Name: deployment.Name},
			MinReplicas:    new(int32(2)), MaxReplicas: 3 * replicas,
			Metrics: []autoscalingv2.MetricSpec{{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
				Name: corev1.ResourceCPU, Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(70))},
			}}},
		},
		Status: autoscalingv2.HorizontalPodAutoscalerStatus{CurrentReplicas: replicas, DesiredReplicas: replicas},
	})
}
