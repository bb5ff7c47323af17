package framework

import (
	"context"
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/onsi/ginkgo/v2"

	"github.com/shakedown/shakedown/framework/workload"
	"github.com/shakedown/shakedown/internal/existing/poddefaults"
	"github.com/shakedown/shakedown/internal/kube/objects"
)

// revisionAnnotation tells a rollout's new pods from its old ones.
const revisionAnnotation = objects.Prefix + "revision"

// manifests returns the workload's one controller, or its bare pods.
func (w *Workload) manifests() []ctrlclient.Object {
	d := w.definition
	name := metav1.ObjectMeta{Name: d.Name, Namespace: w.namespace}
	replicas := new(int32(d.Replicas))
	selector := &metav1.LabelSelector{MatchLabels: d.Labels()}
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: d.Labels(), Annotations: map[string]string{revisionAnnotation: strconv.Itoa(w.revision)}},
		Spec:       w.podSpec(),
	}
	switch d.Kind {
	case workload.BarePods:
		return barePods(name, template, d.Replicas)
	case workload.DaemonSet:
		return []ctrlclient.Object{&appsv1.DaemonSet{ObjectMeta: name, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}}}
	case workload.StatefulSet:
		return []ctrlclient.Object{&appsv1.StatefulSet{ObjectMeta: name, Spec: appsv1.StatefulSetSpec{
			Replicas: replicas, Selector: selector, Template: template, PodManagementPolicy: appsv1.ParallelPodManagement,
		}}}
	case workload.ReplicationController:
		return []ctrlclient.Object{&corev1.ReplicationController{ObjectMeta: name, Spec: corev1.ReplicationControllerSpec{
			Replicas: replicas, Selector: d.Labels(), Template: &template,
		}}}
	default:
		return []ctrlclient.Object{&appsv1.Deployment{ObjectMeta: name, Spec: appsv1.DeploymentSpec{
			Replicas: replicas, Selector: selector, Template: template, ProgressDeadlineSeconds: d.ProgressDeadlineSeconds,
		}}}
	}
}

func barePods(name metav1.ObjectMeta, template corev1.PodTemplateSpec, count int) []ctrlclient.Object {
	pods := make([]ctrlclient.Object, count)
	for i := range pods {
		own := template.DeepCopy()
		own.Name, own.Namespace = name.Name, name.Namespace
		if count > 1 {
			own.Name = fmt.Sprintf("%s-%d", name.Name, i+1)
		}
		pods[i] = &corev1.Pod{ObjectMeta: own.ObjectMeta, Spec: own.Spec}
	}
	return pods
}

// PodSpec returns the pod of a workload as the cluster needs it, for a spec that makes the request itself.
func (f *Fixture) PodSpec(ctx context.Context, name string, options ...workload.Option) corev1.PodSpec {
	ginkgo.GinkgoHelper()
	return f.newWorkload(ctx, f.Namespace, name, options).podSpec()
}

func (w *Workload) podSpec() corev1.PodSpec {
	pod := w.definition.Pod.DeepCopy()
	if w.defaults != nil {
		w.defaults.Apply(pod)
	}
	among := w.definition.Among
	if among == nil {
		among = w.f.assigned.scope.Nodes
	}
	poddefaults.RestrictToNodes(pod, among)
	return *pod
}
