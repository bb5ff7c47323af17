package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/snapshot"
)

// settle decides how each workload stands once what is under way has stopped.
func (b *builder) settle() {
	for _, workload := range b.Workloads {
		rollingOut := workload.rollingOut()
		for _, group := range workload.Groups {
			for _, pod := range group.Pods {
				pod.State = b.stateOf(pod.Pod, group, rollingOut)
			}
		}
		if workload.Deployment != nil {
			b.freezeRollout(workload, rollingOut)
		}
		for _, group := range workload.Groups {
			b.settleGroup(group)
		}
		workload.Groups = slices.DeleteFunc(workload.Groups, (*Group).idle)
		for _, group := range workload.Groups {
			b.Groups = append(b.Groups, group)
			b.inNamespace[group.Namespace] = append(b.inNamespace[group.Namespace], group)
		}
	}
	b.Workloads = slices.DeleteFunc(b.Workloads, func(workload *Workload) bool { return len(workload.Groups) == 0 && len(workload.Unmodelled) == 0 })
	for _, cron := range b.source.CronJobs {
		if !ptr.Deref(cron.Spec.Suspend, false) {
			b.adjusted.add("CronJobs frozen", objects.Refer(cronJob, cron).String())
		}
	}
	for _, scaler := range b.source.PodAutoscalers {
		b.adjusted.add("autoscalers frozen", objects.Refer("HorizontalPodAutoscaler", scaler).String())
	}
}

// rollingOut reports whether pods of more than one revision are there.
func (w *Workload) rollingOut() bool {
	revisions := map[string]bool{}
	for _, group := range w.Groups {
		for _, pod := range group.Pods {
			revisions[pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]+pod.Labels[appsv1.ControllerRevisionHashLabelKey]] = true
		}
	}
	return len(revisions) > 1
}

// freezeRollout leaves a Deployment with the replicas that it asks for. A surge would give its PDB headroom
// that is gone when the rollout ends, and a gap would take some. A rollout that is paused or stuck lasts, so it stays.
func (b *builder) freezeRollout(w *Workload, rollingOut bool) {
	if len(w.Groups) == 0 {
		if *w.Deployment.Spec.Replicas > 0 && !b.source.Has(replicaSet) {
			b.noteMissing(replicaSet, w.Name)
		}
		return
	}
	if rollingOut {
		b.adjusted.add("rollouts frozen", w.Name)
	}
	newest := w.Groups[len(w.Groups)-1]
	if w.Deployment.Spec.Paused || len(newest.In(Failing, Waiting, Stuck)) > 0 || newest.refusal() != nil {
		return
	}
	surplus := -*w.Deployment.Spec.Replicas
	for _, group := range w.Groups {
		surplus += *group.ReplicaSet.Spec.Replicas
	}
	shrink := func(group *Group, most int32) {
		fewer := min(surplus, most)
		*group.ReplicaSet.Spec.Replicas -= fewer
		surplus -= fewer
	}
	shrink(newest, max(0, *newest.ReplicaSet.Spec.Replicas-int32(len(newest.In(Ready))))) // which fills a gap, too
	for _, group := range w.Groups {
		shrink(group, *group.ReplicaSet.Spec.Replicas)
	}
}

func (b *builder) settleGroup(group *Group) {
	wanted := len(group.Pods)
	switch {
	case group.ReplicaSet != nil:
		b.settleReplicaSet(group)
		wanted = int(*group.ReplicaSet.Spec.Replicas)
	case group.StatefulSet != nil:
		names := PodNames(group.StatefulSet)
		b.dropSurplus(group, func(pod *Pod) bool { return !slices.Contains(names, pod.Name) })
		wanted = len(names)
	}
	if wanted > len(group.Pods) {
		b.adjust(group.Workload, "workloads given the pods that they lack", group.Workload.Name)
	}
	for _, pod := range group.In(Starting) {
		b.adjust(group.Workload, "starting pods taken to be Ready", objects.Refer("Pod", pod).String())
	}
}

func (b *builder) settleReplicaSet(group *Group) {
	replicas := group.ReplicaSet.Spec.Replicas
	if refusal := group.refusal(); refusal != nil {
		overQuota := strings.Contains(refusal.Message, snapshot.ExceededQuota)
		group.RefusedInCluster = !overQuota && len(group.Pods) > 0
		// Where the twin has the quota, the pods that are missing compete for it as they do in the cluster.
		if !overQuota || len(b.Quotas[group.Namespace]) == 0 {
			*replicas = min(*replicas, int32(len(group.Pods)))
		}
	}
	group.ReplicaSet.Status = appsv1.ReplicaSetStatus{}
	healthiestFirst := slices.SortedStableFunc(slices.Values(group.Pods), func(a, b *Pod) int { return cmp.Compare(a.State, b.State) })
	surplus := healthiestFirst[max(0, min(int(*replicas), len(healthiestFirst))):]
	b.dropSurplus(group, func(pod *Pod) bool { return slices.Contains(surplus, pod) })
}

func (b *builder) dropSurplus(group *Group, surplus func(*Pod) bool) {
	group.Pods = slices.DeleteFunc(group.Pods, func(pod *Pod) bool {
		if surplus(pod) {
			b.adjust(group.Workload, "surplus pods dropped", objects.Refer("Pod", pod).String())
		}
		return surplus(pod)
	})
}

func (b *builder) adjust(workload *Workload, what, name string) {
	workload.Adjusted = true
	b.adjusted.add(what, name)
}

// refusal is set if the cluster refuses to create the group's pods.
func (g *Group) refusal() *appsv1.ReplicaSetCondition {
	for _, condition := range g.ReplicaSet.Status.Conditions {
		if condition.Type == appsv1.ReplicaSetReplicaFailure && condition.Status == corev1.ConditionTrue {
			return &condition
		}
	}
	return nil
}

func (g *Group) idle() bool {
	switch {
	case len(g.Pods) > 0 || g.DaemonSet != nil:
		return false
	case g.ReplicaSet != nil:
		return *g.ReplicaSet.Spec.Replicas == 0
	default:
		return g.StatefulSet == nil || *g.StatefulSet.Spec.Replicas == 0
	}
}

// PodNames lists a StatefulSet's pods in the order in which it starts them.
func PodNames(set *appsv1.StatefulSet) []string {
	var names []string
	for i := range *set.Spec.Replicas {
		names = append(names, set.Name+"-"+strconv.Itoa(int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start+i)))
	}
	return names
}
