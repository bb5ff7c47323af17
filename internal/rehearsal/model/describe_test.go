package model_test

import (
	"bytes"
	"context"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/internal/snapshot"
	"github.com/shakedown/shakedown/internal/testsupport/sample"
	"github.com/shakedown/shakedown/reports"
)

func snapshotOf(g Gomega, cluster *sample.Cluster) *snapshot.Snapshot {
	source, err := snapshot.Read(context.Background(), []string{"-"}, bytes.NewReader(cluster.JSON()))
	g.Expect(err).NotTo(HaveOccurred())
	return source
}

func build(g Gomega, source *snapshot.Snapshot) *model.Model {
	built, err := model.Build(source)
	g.Expect(err).NotTo(HaveOccurred())
	return built
}

func modelOf(g Gomega, cluster *sample.Cluster) *model.Model { return build(g, snapshotOf(g, cluster)) }

func TestPodsAreTiedToWorkloadsByTheirOwners(t *testing.T) {
	g, cluster := NewWithT(t), sample.New()
	team := cluster.Isolate("shop", sample.Pool{Size: 2})
	team.Add(sample.Workload{Name: "web", Service: true})
	team.Add(sample.Workload{Name: "metrics", Kind: sample.StatefulSet, Owner: sample.Prometheus})
	team.Add(sample.Workload{Name: "bare", Kind: sample.Pods})
	team.Add(sample.Workload{Name: "etcd", Kind: sample.StaticPods, On: []int{1}})
	team.AddPostgres("db", 2, sample.NoStorage)

	var described []reports.UserWorkload
	for _, entry := range modelOf(g, cluster).Describe() {
		if entry.UserWorkload != nil {
			described = append(described, *entry.UserWorkload)
		}
	}
	is := func(kind reports.WorkloadKind, owner string, member OmegaMatcher) OmegaMatcher {
		field := "Members"
		if kind == reports.Bare || kind == reports.Static {
			field = "Pods"
		}
		return And(HaveField("Kind", kind), HaveField("Owner", owner), HaveField(field, ConsistOf(member)))
	}
	g.Expect(described).To(ConsistOf(
		And(is(reports.Replicated, "Deployment/shop/web", HavePrefix("ReplicaSet/shop/web-")), HaveField("Services", ConsistOf("web"))),
		is(reports.Stateful, "Prometheus/shop/metrics", Equal("StatefulSet/shop/metrics")),
		is(reports.Bare, "Pod/shop/bare", Equal("Pod/shop/bare")),
		is(reports.Static, "Pod/shop/etcd-shop-1", Equal("Pod/shop/etcd-shop-1")),
		And(is(reports.Operated, "Cluster/shop/db", Equal("Cluster.postgresql.cnpg.io/shop/db")), HaveField("Operator", "CloudNativePG")),
	))
}

func TestEachKindThatIsReferredToAndAbsentIsMissing(t *testing.T) {
	for _, kind := range []string{"PersistentVolume", "PersistentVolumeClaim", "ReplicaSet", "Deployment", "StatefulSet", "DaemonSet", "Service", "Pod"} {
		g, cluster := NewWithT(t), sample.New()
		team := cluster.Isolate("shop", sample.Pool{Size: 2})
		team.Add(sample.Workload{Name: "app", Service: true, Budget: sample.OneAtATime})
		team.Add(sample.Workload{Name: "db", Kind: sample.StatefulSet, Storage: sample.NetworkDisk})
		team.Add(sample.Workload{Name: "agent", Kind: sample.DaemonSet})
		team.AddWebhook(sample.Webhook{Backend: "app"})
		g.Expect(modelOf(g, cluster).Missing).To(BeEmpty())
		cluster.Omit(kind)
		g.Expect(modelOf(g, cluster).Missing).To(HaveKey(kind))
	}
}

func TestVolumesAreLocalOrExclusive(t *testing.T) {
	g, cluster := NewWithT(t), sample.New()
	team := cluster.Isolate("shop", sample.Pool{Size: 1})
	team.Add(sample.Workload{Name: "local", Kind: sample.StatefulSet, Storage: sample.LocalDisk})
	team.Add(sample.Workload{Name: "network", Kind: sample.StatefulSet, Storage: sample.NetworkDisk})
	g.Expect(modelOf(g, cluster).Storage).To(And(
		HaveKeyWithValue(ContainSubstring("local"), And(HaveField("Local", true), HaveField("Exclusive", false))),
		HaveKeyWithValue(ContainSubstring("network"), And(HaveField("Local", false), HaveField("Exclusive", true))),
	))
}
