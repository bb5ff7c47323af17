package bystander

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
)

func TestOnlyWhatAPodsOwnerDidNotChooseIsHarm(t *testing.T) {
	type change = func(*corev1.Pod)
	var (
		unready = func(pod *corev1.Pod) { pod.Status.Conditions[0].Status = corev1.ConditionFalse }
		deleted = func(pod *corev1.Pod) { pod.DeletionTimestamp = new(metav1.Now()) }
		ofAJob  = func(pod *corev1.Pod) { pod.Spec.RestartPolicy = corev1.RestartPolicyNever }
	)
	by := func(reason string) change {
		return func(pod *corev1.Pod) {
			pod.Status.Conditions = append(pod.Status.Conditions,
				corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: reason})
		}
	}
	pod := func(changes []change) *corev1.Pod {
		pod := &corev1.Pod{Spec: corev1.PodSpec{RestartPolicy: corev1.RestartPolicyAlways}, Status: corev1.PodStatus{
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}, ContainerStatuses: []corev1.ContainerStatus{{}},
		}}
		for _, change := range changes {
			change(pod)
		}
		return pod
	}
	for name, test := range map[string]struct {
		before, after []change
		want          string
	}{
		"nothing":              {},
		"readiness":            {after: []change{unready}, want: "lost readiness"},
		"a quick restart":      {after: []change{func(pod *corev1.Pod) { pod.Status.ContainerStatuses[0].RestartCount++ }}, want: "restarted"},
		"a taint":              {after: []change{by(objects.ByTaint), deleted}, want: "was evicted"},
		"a job under pressure": {after: []change{ofAJob, by(corev1.PodReasonTerminationByKubelet)}, want: "was evicted"},
		"unwell already":       {before: []change{unready}, after: []change{unready}},
		"a rollout":            {after: []change{deleted, unready}},
		"someone's drain":      {after: []change{by(objects.ByEvictionAPI), deleted}},
		"the end of a job":     {after: []change{ofAJob, unready}},
	} {
		NewWithT(t).Expect(harm(pod(test.before), pod(test.after))).To(Equal(test.want), name)
	}
}
