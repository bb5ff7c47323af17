package sample

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
)

const revisionHash = "77d7f9fc7c"

func (t *Team) addStatefulSet(w Workload, nodes []*node) {
	set := &appsv1.StatefulSet{
		ObjectMeta: t.cluster.meta(t.Namespace, w.Name, w.labels(), t.customOwners(w)...),
		Spec: appsv1.StatefulSetSpec{
			Replicas: new(int32(len(nodes))), Selector: w.selector(), Template: t.template(w), ServiceName: w.Name,
			PodManagementPolicy: appsv1.OrderedReadyPodManagement,
			UpdateStrategy:      appsv1.StatefulSetUpdateStrategy{Type: appsv1.RollingUpdateStatefulSetStrategyType},
		},
	}
	if w.Storage.persistent() {
		set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: volumeName}, Spec: claimSpec()}}
		set.Spec.Template.Spec.Containers[0].VolumeMounts = dataMounts
	}
	t.cluster.add(set)
	before, revision := len(t.pods), w.Name+"-"+revisionHash
	for i, on := range nodes {
		name, template := fmt.Sprint(w.Name, "-", i), t.template(w)
		template.Labels[appsv1.StatefulSetPodNameLabel], template.Labels[appsv1.PodIndexLabel] = name, fmt.Sprint(i)
		template.Labels[appsv1.ControllerRevisionHashLabelKey] = revision
		template.Spec.Hostname, template.Spec.Subdomain = name, w.Name
		t.claim(w, volumeName+"-"+name, on, &template.Spec)
		t.addPod(w, name, template, on, w.stateOf(i), ownedBy(set)).GenerateName = w.Name + "-"
	}
	all, ready := count(t.pods[before:])
	set.Status = appsv1.StatefulSetStatus{
		ObservedGeneration: 1, Replicas: all, CurrentReplicas: all, UpdatedReplicas: all,
		ReadyReplicas: ready, AvailableReplicas: ready, CurrentRevision: revision, UpdateRevision: revision,
	}
}

// addDaemonSet tolerates every taint and keeps off virtual nodes, as the usual node agents do.
func (t *Team) addDaemonSet(w Workload, nodes []*node) {
	set := &appsv1.DaemonSet{
		ObjectMeta: t.cluster.meta(t.Namespace, w.Name, w.labels(), t.customOwners(w)...),
		Spec: appsv1.DaemonSetSpec{
			Selector: w.selector(), Template: t.template(w),
			UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: appsv1.RollingUpdateDaemonSetStrategyType},
		},
	}
	set.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	set.Spec.Template.Spec.Affinity = requireNodes(objects.VirtualLabel, corev1.NodeSelectorOpNotIn, objects.VirtualValue)
	t.cluster.add(set)
	before := len(t.pods)
	for i, on := range nodes {
		pod := t.addPod(w, fmt.Sprintf("%s-%05d", w.Name, i), set.Spec.Template, on, w.stateOf(i), ownedBy(set))
		pod.GenerateName, pod.Labels[appsv1.ControllerRevisionHashLabelKey], pod.Labels["pod-template-generation"] = w.Name+"-", revisionHash, "1"
		pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms = []corev1.NodeSelectorTerm{{
			MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{on.Name}}},
		}}
	}
	all, ready := count(t.pods[before:])
	set.Status = appsv1.DaemonSetStatus{
		ObservedGeneration: 1, DesiredNumberScheduled: all, CurrentNumberScheduled: all, UpdatedNumberScheduled: all,
		NumberReady: ready, NumberAvailable: ready, NumberUnavailable: all - ready,
	}
}

// requireNodes returns a required node affinity with one expression.
func requireNodes(key string, operator corev1.NodeSelectorOperator, values ...string) *corev1.Affinity {
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: nodesWith(key, operator, values...)}}
}

func nodesWith(key string, operator corev1.NodeSelectorOperator, values ...string) *corev1.NodeSelector {
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: operator, Values: values}},
	}}}
}

func (t *Team) jobSpec(w Workload, pods int) batchv1.JobSpec {
	spec := batchv1.JobSpec{Parallelism: new(int32(pods)), Completions: new(int32(pods)), BackoffLimit: new(int32(6)), Template: t.template(w)}
	spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return spec
}

func (t *Team) addJob(w Workload, name string, nodes []*node, s state, owners ...metav1.OwnerReference) {
	job := &batchv1.Job{ObjectMeta: t.cluster.meta(t.Namespace, name, w.labels(), owners...), Spec: t.jobSpec(w, len(nodes))}
	job.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{batchv1.ControllerUidLabel: string(job.UID)}}
	labels := job.Spec.Template.Labels
	labels[batchv1.ControllerUidLabel], labels["controller-uid"] = string(job.UID), string(job.UID)
	labels[batchv1.JobNameLabel], labels["job-name"] = name, name
	job.Status = batchv1.JobStatus{StartTime: &longAgo, Active: int32(len(nodes)), Ready: new(int32(len(nodes)))}
	if s == finished {
		job.Status = batchv1.JobStatus{
			StartTime: &longAgo, CompletionTime: &longAgo, Succeeded: int32(len(nodes)),
			Conditions: []batchv1.JobCondition{{Type: batchv1.JobComplete, Status: corev1.ConditionTrue, LastTransitionTime: longAgo}},
		}
	}
	t.cluster.add(job)
	for i, on := range nodes {
		pod := t.addPod(w, fmt.Sprintf("%s-%05d", name, i), job.Spec.Template, on, s, ownedBy(job))
		if pod.GenerateName = name + "-"; s != finished {
			pod.Finalizers = []string{batchv1.JobTrackingFinalizer}
		}
	}
}

// addCronJob is due every minute, so that one left running in a twin would show.
func (t *Team) addCronJob(w Workload, nodes []*node) {
	cron := &batchv1.CronJob{
		ObjectMeta: t.cluster.meta(t.Namespace, w.Name, w.labels()),
		Spec:       batchv1.CronJobSpec{Schedule: "* * * * *", JobTemplate: batchv1.JobTemplateSpec{Spec: t.jobSpec(w, len(nodes))}},
		Status:     batchv1.CronJobStatus{LastScheduleTime: &Now},
	}
	t.cluster.add(cron)
	t.addJob(w, w.Name+"-29540879", nodes, finished, ownedBy(cron))
	t.addJob(w, w.Name+"-29540880", nodes, running, ownedBy(cron))
}
