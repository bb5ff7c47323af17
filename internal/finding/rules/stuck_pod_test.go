package rules_test

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/testsupport/sample"
)

func TestAStuckPodBlocksOnlyTheDrainOfItsNode(t *testing.T) {
	cluster, team := shop(two)
	stick := func(workload sample.Workload, finalizers ...string) {
		pod := team.Add(workload)[0]
		pod.DeletionTimestamp, pod.Finalizers = new(metav1.NewTime(sample.Now.Add(-time.Hour))), finalizers
	}
	stick(sample.Workload{Name: "held", On: []int{1, 2, 2}}, "example.com/hold")
	stick(sample.Workload{Name: "hung", Kind: sample.Pods, On: []int{1}})
	stick(sample.Workload{Name: "elsewhere", Kind: sample.Pods, On: []int{2}}, "example.com/hold")
	stick(sample.Workload{Name: "agent", Kind: sample.DaemonSet}, "example.com/hold")
	result := judged(t, cluster, upgradeOf("shop-1"))
	NewWithT(t).Expect(slices.Concat(found(result, "drain-stalls"), found(result, "unmodelled"))).To(ConsistOf(
		And(is("drain-stalls", "Deployment/shop/held", "1h0m0s ago", "example.com/hold"), at("shop-1")),
		is("unmodelled", "Pod/shop/hung"),
	))
}
