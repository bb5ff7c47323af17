package rules_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/testsupport/sample"
)

func TestSingleNodeNamesWhatKeepsReplicasTogether(t *testing.T) {
	onFirst := map[string]string{corev1.LabelHostname: "shop-1"}
	notSecond := map[string]string{corev1.LabelTopologyZone: "az1"} // which has the first and the fourth node
	cluster, _ := shop(sample.Pool{Size: 4, Tainted: 4},
		sample.Workload{Name: "free", On: []int{1, 1}, NoSurge: true},
		sample.Workload{Name: "selected", On: []int{1, 1}, NoSurge: true, Select: onFirst},
		sample.Workload{Name: "tainted", On: []int{1, 1}, NoSurge: true, Select: notSecond},
		sample.Workload{Name: "large", On: []int{1, 1}, NoSurge: true, MilliCPU: 1500},
		sample.Workload{Name: "filler", Kind: sample.StaticPods, On: []int{2, 3}, MilliCPU: 3000},
	)
	NewWithT(t).Expect(judged(t, cluster, upgradeOf("shop-4")).Findings).To(ConsistOf(
		And(is("single-node", "Deployment/shop/free", "all 2 of its Ready replicas", "nothing spreads them"), at("shop-1")),
		is("single-node", "Deployment/shop/selected", "allows no other node"),
		is("single-node", "Deployment/shop/tainted", "a taint"),
		is("single-node", "Deployment/shop/large", "resources"),
	))
}
