package model_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/internal/snapshot"
	"github.com/shakedown/shakedown/internal/testsupport/seeded"
)

var now = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

// web is a cluster of one node and one Deployment.
type web struct{ *snapshot.Snapshot }

func newWeb(replicas int32) web {
	return web{&snapshot.Snapshot{
		TakenAt: now, Listed: []string{"Node", "Pod", "Deployment", "ReplicaSet"},
		Nodes: []*corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "worker"}, Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		}}},
		Deployments: []*appsv1.Deployment{{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}, Spec: appsv1.DeploymentSpec{Replicas: &replicas}}},
	}}
}

func ownedBy(kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: name, Controller: new(true)}}
}

// revision adds a ReplicaSet that asks for just these pods.
func (w web) revision(pods ...corev1.Pod) web {
	hash := fmt.Sprint(len(w.ReplicaSets) + 9) // so that the second has more digits
	w.ReplicaSets = append(w.ReplicaSets, &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: "web-" + hash, OwnerReferences: ownedBy("Deployment", "web"),
			Annotations: map[string]string{"deployment.kubernetes.io/revision": hash},
		},
		Spec: appsv1.ReplicaSetSpec{Replicas: new(int32(len(pods)))},
	})
	for i, pod := range pods {
		pod.Namespace, pod.Name, pod.OwnerReferences = "shop", fmt.Sprint("web-", hash, "-", i), ownedBy("ReplicaSet", "web-"+hash)
		pod.Labels = map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: hash}
		w.Pods = append(w.Pods, &pod)
	}
	return w
}

func (w web) build(g *WithT) *model.Model {
	plan, err := model.Build(w.Snapshot)
	g.Expect(err).NotTo(HaveOccurred())
	return plan
}

func pod(age time.Duration, phase corev1.PodPhase, ready corev1.ConditionStatus, containers ...corev1.ContainerStatus) corev1.Pod {
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(now.Add(-age))},
		Spec:       corev1.PodSpec{NodeName: "worker"},
		Status:     corev1.PodStatus{Phase: phase, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}, ContainerStatuses: containers},
	}
}

func waiting(reason string) corev1.ContainerStatus {
	return corev1.ContainerStatus{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}}
}

var (
	longReady  = pod(time.Hour, corev1.PodRunning, corev1.ConditionTrue)
	justReady  = pod(time.Second, corev1.PodRunning, corev1.ConditionTrue)
	warmingUp  = pod(time.Second, corev1.PodRunning, corev1.ConditionFalse)
	neverReady = pod(time.Hour, corev1.PodRunning, corev1.ConditionFalse)
	creating   = pod(time.Second, corev1.PodPending, corev1.ConditionFalse, waiting("ContainerCreating"))
	noImage    = pod(time.Second, corev1.PodPending, corev1.ConditionFalse, waiting("ErrImagePull"))
	restarted  = pod(time.Second, corev1.PodRunning, corev1.ConditionFalse, corev1.ContainerStatus{RestartCount: 1})
)

func states(plan *model.Model) (all []model.State) {
	for _, group := range plan.Groups {
		for _, pod := range group.Pods {
			all = append(all, pod.State)
		}
	}
	return all
}

func TestAnUnreadyPodIsStartingOnlyOnEvidence(t *testing.T) {
	for name, c := range map[string]struct {
		cluster web
		want    model.State
	}{
		"being created":                 {newWeb(2).revision(justReady, creating), model.Starting},
		"beside an old Ready replica":   {newWeb(2).revision(longReady, warmingUp), model.Starting},
		"in a rollout":                  {newWeb(2).revision(justReady).revision(warmingUp), model.Starting},
		"beside a replica of its age":   {newWeb(2).revision(justReady, warmingUp), model.Failing},
		"for an hour":                   {newWeb(2).revision(longReady, neverReady), model.Failing},
		"with no image":                 {newWeb(2).revision(longReady, noImage), model.Failing},
		"in a rollout, after a restart": {newWeb(2).revision(longReady).revision(restarted), model.Failing},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(states(c.cluster.build(g))).To(Equal([]model.State{model.Ready, c.want}))
		})
	}
}

func TestAStuckRolloutKeepsItsSurgePod(t *testing.T) {
	g := NewWithT(t)
	plan := newWeb(2).revision(longReady, longReady).revision(restarted).build(g)
	g.Expect(states(plan)).To(Equal([]model.State{model.Ready, model.Ready, model.Failing}))
}

func TestARolloutIsFrozenAtTheReplicasAskedFor(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		wanted := rapid.Int32Range(1, 8).Draw(t, "wanted")
		cluster, ready := newWeb(wanted), int32(0)
		for range rapid.IntRange(1, 3).Draw(t, "revisions") {
			old := rapid.SliceOfN(rapid.Just(longReady), 0, 5).Draw(t, "Ready")
			cluster.revision(old...)
			ready += int32(len(old))
		}
		cluster.revision(rapid.SliceOfN(rapid.Just(creating), 0, 3).Draw(t, "starting")...)
		before := fmt.Sprint(cluster.ReplicaSets, cluster.Pods)

		var asked, kept int32
		for _, group := range cluster.build(g).Groups {
			asked += *group.ReplicaSet.Spec.Replicas
			kept += int32(len(group.In(model.Ready)))
			g.Expect(len(group.Pods)).To(BeNumerically("<=", *group.ReplicaSet.Spec.Replicas))
		}
		g.Expect([]int32{asked, kept}).To(Equal([]int32{wanted, min(wanted, ready)}))
		g.Expect(fmt.Sprint(cluster.ReplicaSets, cluster.Pods)).To(Equal(before), "the snapshot was changed")
	})
}

func TestWithoutReplicaSetsThePodsStillBelongToTheirDeployment(t *testing.T) {
	g := NewWithT(t)
	cluster := newWeb(1).revision(longReady)
	cluster.ReplicaSets, cluster.Listed = nil, []string{"Node", "Pod", "Deployment"}
	plan := cluster.build(g)
	g.Expect(plan.Missing).To(HaveKey("ReplicaSet"))
	g.Expect(plan.Workloads).To(ConsistOf(HaveField("Owner", "Deployment/shop/web")))
}

func TestAbsurdReplicasAreRefused(t *testing.T) {
	NewWithT(t).Expect(model.Build(newWeb(math.MaxInt32).revision().Snapshot)).Error().To(MatchError(ContainSubstring("the limit is 200000")))
}
