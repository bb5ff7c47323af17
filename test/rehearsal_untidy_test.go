//go:build linux

package test

import (
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/testsupport/sample"
)

func terminate(pod *corev1.Pod, ago time.Duration) {
	pod.DeletionTimestamp = new(metav1.NewTime(sample.Now.Add(-ago)))
}

func stateful(w *sample.Workload) { w.Kind, w.On = sample.StatefulSet, []int{1, 2, 3} }

// Each of these would pass if the twin tidied it up.
var hiddenCases = []rehearsalCase{
	{name: "stranded", build: func(c *sample.Cluster, name string, fixed bool) {
		pods := c.Isolate(name, sample.Pool{Size: 3, NotReady: either(fixed, 3, 0)}).Add(safe(stateful))
		terminate(pods[2], either(fixed, 48*time.Hour, 0))
	}, flawed: matchers{is("drain-stalls", "StatefulSet/stranded/app", at("stranded-1"), saying("which is down"))}},

	{name: "unbound", build: func(c *sample.Cluster, name string, fixed bool) {
		pods := c.Isolate(name, three).Add(safe(func(w *sample.Workload) { w.Kind, w.On = sample.StatefulSet, []int{1, 2, sample.Pending} }))
		pods[2].CreationTimestamp = sample.Now
		pods[2].Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "new"}}}}
		if fixed { // the scheduler has yet to look at it
			pods[2].Status.Conditions = nil
		}
	}, flawed: matchers{is("drain-stalls", "StatefulSet/unbound/app", saying("unbound immediate"))}},

	{name: "outdated", build: func(c *sample.Cluster, name string, fixed bool) {
		// The template is newer than the pods, and it is what counts.
		gone := map[string]string{"disk": "gone"}
		pods := c.Isolate(name, three).Add(safe(func(w *sample.Workload) {
			w.Kind, w.Budget, w.Select = sample.StatefulSet, sample.Budget{}, either(fixed, gone, nil)
		}))
		for _, pod := range pods {
			pod.Labels[appsv1.ControllerRevisionHashLabelKey], pod.Spec.NodeSelector = "old", either(fixed, nil, gone)
		}
	}, flawed: matchers{is("outage", "StatefulSet/outdated/app"), is("never-returns", "StatefulSet/outdated/app")}},
}

// Each of these is healthy, and looks as if it were not.
var innocentCases = []rehearsalCase{
	{name: "restarting", build: func(c *sample.Cluster, name string, _ bool) {
		terminate(c.Isolate(name, three).Add(safe(func(w *sample.Workload) {
			w.Kind, w.Owner, w.On, w.Storage, w.Budget = sample.Pods, sample.StrimziPodSet, []int{1, 2, 3}, sample.NetworkDisk, sample.Budget{MinAvailable: 2}
		}))[2], 0)
	}},
	{name: "roles", build: func(c *sample.Cluster, name string, _ bool) {
		team := c.Isolate(name, three)
		for _, pod := range team.Add(sample.Workload{Kind: sample.StatefulSet, Name: "app", Replicas: 3, Apart: true})[1:] {
			pod.Labels["role"] = "replica"
		}
		team.AddBudget("replicas", map[string]string{"role": "replica"}, sample.Budget{MinAvailable: 1})
	}},
	{name: "runner", build: alone(three, func(w *sample.Workload, _ bool) {
		w.Kind, w.Owner, w.On, w.Budget = sample.Pods, metav1.TypeMeta{APIVersion: "ci.example.com/v1", Kind: "Runner"}, []int{1}, sample.Budget{}
		w.Edit = func(pod *corev1.PodSpec) { pod.RestartPolicy = corev1.RestartPolicyNever }
	})},
	{name: "agent", build: func(c *sample.Cluster, name string, _ bool) {
		pod := c.Isolate(name, three).Add(sample.Workload{Kind: sample.Pods, Name: "app", On: []int{1}, Owner: metav1.TypeMeta{APIVersion: "apps.kruise.io/v1alpha1", Kind: "DaemonSet"}})[0]
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{pod.Spec.NodeName}}}}},
		}}}
	}},
	{name: "preempting", build: func(c *sample.Cluster, name string, _ bool) {
		team := c.Isolate(name, sample.Pool{Size: 1, NotReady: 1})
		team.Add(sample.Workload{Name: "victim", On: []int{1}, MilliCPU: 4000})
		team.Add(sample.Workload{Name: "critical", On: []int{sample.Pending}, PriorityClass: sample.NodeCritical, Edit: func(pod *corev1.PodSpec) {
			pod.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		}})
	}},
}

func TestRehearsingAnUntidyCluster(t *testing.T) {
	long(t)
	rehearseCases(t, slices.Concat(hiddenCases, innocentCases), 1, "upgrade")
}
