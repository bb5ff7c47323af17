package model_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/internal/snapshot"
	"github.com/shakedown/shakedown/internal/testsupport/sample"
)

func wholeCluster() (*sample.Cluster, *sample.Team) {
	cluster := sample.New()
	team := cluster.Isolate("shop", sample.Pool{Size: 2})
	team.Add(sample.Workload{Name: "web", On: []int{1, 2}, Budget: sample.OneAtATime})
	return cluster, team
}

func TestEachSignOfPartialInputIsSeen(t *testing.T) {
	for want, spoil := range map[string]func(*snapshot.Snapshot){
		"no PodDisruptionBudget":                      func(s *snapshot.Snapshot) { s.Budgets, s.Listed = nil, without(s.Listed, "PodDisruptionBudget") },
		"it has no ServiceAccount, so":                func(s *snapshot.Snapshot) { s.ServiceAccounts, s.Listed = nil, without(s.Listed, "ServiceAccount") },
		"only some namespaces":                        func(s *snapshot.Snapshot) { s.ServiceAccounts = s.ServiceAccounts[2:] },
		"counted by the PodDisruptionBudget shop/web": func(s *snapshot.Snapshot) { s.Pods = s.Pods[1:] },
		"it lacks the Namespaces":                     func(s *snapshot.Snapshot) { s.Namespaces, s.Listed = nil, without(s.Listed, "Namespace") },
		"must-gather":                                 func(s *snapshot.Snapshot) { s.OnlySomeNamespaces = true },
		"format version 1":                            func(s *snapshot.Snapshot) { s.FormatVersion = 1 },
	} {
		g := NewWithT(t)
		cluster, _ := wholeCluster()
		source := snapshotOf(g, cluster)
		g.Expect(build(g, source).Partial).To(BeEmpty())

		spoil(source)
		partial := build(g, source)
		g.Expect(partial.Partial).To(ConsistOf(ContainSubstring(want)))
		g.Expect(partial.AllowPartial()).To(ConsistOf(ContainSubstring(want)))
		g.Expect(partial.Partial).To(BeEmpty())
	}
}

func without(kinds []string, kind string) []string {
	return slices.DeleteFunc(kinds, func(other string) bool { return other == kind })
}

func TestOurOwnSnapshotCanShowThatThereIsNoPDB(t *testing.T) {
	g := NewWithT(t)
	cluster, _ := wholeCluster()
	source := snapshotOf(g, cluster)
	source.FormatVersion, source.Budgets = 2, nil
	g.Expect(build(g, source).Partial).To(BeEmpty())
}

func TestAllowingPartialInputDoesNotExcuseALackOfPods(t *testing.T) {
	g := NewWithT(t)
	cluster, _ := wholeCluster()
	cluster.Omit("Pod")
	built := modelOf(g, cluster)
	built.AllowPartial()
	g.Expect(built.Missing).To(HaveKey("Pod"))
}

func TestADeploymentWithNoReplicaSetGetsOne(t *testing.T) {
	g := NewWithT(t)
	cluster, _ := wholeCluster()
	source := snapshotOf(g, cluster)
	rendered := source.Deployments[0].DeepCopy()
	rendered.Name = "new"
	source.Deployments = append(source.Deployments, rendered)
	built := build(g, source)
	g.Expect(built.Workloads).To(ContainElement(And(HaveField("Name", "Deployment/shop/new"), HaveField("Groups", HaveLen(1)))))
	g.Expect(built.Adjustments).To(ContainElement(ContainSubstring("first ReplicaSet (1): Deployment/shop/new")))
}

func TestAChartsServiceAccountDoesNotVouchForTheRest(t *testing.T) {
	g := NewWithT(t)
	cluster, team := wholeCluster()
	g.Expect(modelOf(g, cluster).Admission).To(ConsistOf(model.AdmissionPlugins))

	cluster.Omit("ServiceAccount")
	team.AddObject(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "from-a-chart"}})
	g.Expect(modelOf(g, cluster).Admission).NotTo(ContainElement(BeElementOf("ServiceAccount", "RuntimeClass")))
}
