package rules_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/testsupport/sample"
)

func TestNeverReturnsWithASelectorThatMatchesNoNode(t *testing.T) {
	cluster, _ := shop(two, sample.Workload{Name: "web", On: []int{1, 2}, NoSurge: true, Select: map[string]string{"disk": "gone"}})
	NewWithT(t).Expect(found(judged(t, cluster, upgradeOf()), "never-returns")).To(ConsistOf(And(
		is("never-returns", "Deployment/shop/web", "after the upgrade, it has 0 of its 2"), at("shop-1", "shop-2"), advising("no node matches"),
	)))
}

func TestNeverReturnsFromALoss(t *testing.T) {
	cluster, _ := shop(two,
		sample.Workload{Name: "local", Kind: sample.StatefulSet, On: []int{1}, Storage: sample.LocalDisk},
		sample.Workload{Name: "zonal", Kind: sample.StatefulSet, On: []int{1}, Storage: sample.ZonalDisk},
		sample.Workload{Name: "apart", On: []int{1, 2}, Apart: true},
		sample.Workload{Name: "spread", On: []int{1, 2}, AcrossZones: true},
		sample.Workload{Name: "agent", Kind: sample.DaemonSet},
	)
	NewWithT(t).Expect(found(judged(t, cluster, lossOf("shop-1")), "never-returns")).To(ConsistOf(
		And(is("never-returns", "StatefulSet/shop/local", "with shop-1 lost, even after fencing"), advising("one node's disk")),
		And(is("never-returns", "StatefulSet/shop/zonal"), advising("the volume's zone")),
		And(is("never-returns", "Deployment/shop/apart", "anti-affinity"), advising("a preferred one")),
		And(is("never-returns", "Deployment/shop/spread"), advising("nodeTaintsPolicy")),
	))
}

func TestAnAutoscalerMakesOnlyALackOfCapacityUnknown(t *testing.T) {
	cluster, _ := shop(two,
		sample.Workload{Name: "large", On: []int{1, 2}, MilliCPU: 3000},
		sample.Workload{Name: "picky", On: []int{1, 2}, Select: map[string]string{"disk": "gone"}},
	)
	cluster.AddClusterAutoscaler("shop")
	NewWithT(t).Expect(judged(t, cluster, lossOf("shop-1")).Findings).To(ConsistOf(
		is("unmodelled", "Deployment/shop/large", "cluster-autoscaler may add a node"),
		is("never-returns", "Deployment/shop/picky"),
	))
}

func TestKarpenterMayReplaceAPoolsOnlyNode(t *testing.T) {
	cluster, _ := shop(sample.Pool{Size: 1, Labels: map[string]string{"karpenter.sh/nodepool": "gpu"}}, sample.Workload{Name: "web", On: []int{1}})
	NewWithT(t).Expect(found(judged(t, cluster, lossOf("shop-1")), "unmodelled")).To(ConsistOf(is("unmodelled", "Deployment/shop/web", "karpenter may add a node")))
}

func TestAFullNodeIsNotBlamedForAZoneRule(t *testing.T) {
	oneToAZone := func(pod *corev1.PodSpec) {
		pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].TopologyKey = corev1.LabelTopologyZone
	}
	// Only az1 has a second node, and that is full.
	cluster, _ := shop(sample.Pool{Size: 4},
		sample.Workload{Name: "apart", On: []int{1, 2, 3}, Apart: true, Edit: oneToAZone},
		sample.Workload{Name: "spread", On: []int{1, 2, 3}, AcrossZones: true},
		sample.Workload{Name: "filler", Kind: sample.StaticPods, On: []int{4}, MilliCPU: 4000},
	)
	cluster.AddClusterAutoscaler("shop")
	NewWithT(t).Expect(judged(t, cluster, lossOf("shop-2")).Findings).To(ContainElements(
		And(is("never-returns", "Deployment/shop/apart", "Insufficient cpu"), advising("a preferred one")),
		And(is("never-returns", "Deployment/shop/spread", "Insufficient cpu"), advising("nodeTaintsPolicy")),
	))
}
