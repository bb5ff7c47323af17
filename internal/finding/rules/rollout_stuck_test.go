package rules_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/testsupport/sample"
)

func TestRolloutStuck(t *testing.T) {
	cluster, _ := shop(two,
		sample.Workload{Name: "apart", On: []int{1, 2}, Apart: true},
		sample.Workload{Name: "careful", On: []int{1, 2}, Apart: true, NoSurge: true},
		sample.Workload{Name: "wiki", On: []int{1}, Apart: true, Storage: sample.NetworkDisk},
	)
	NewWithT(t).Expect(found(judged(t, cluster, upgradeOf("shop-2")), "rollout-stuck")).To(ConsistOf(
		And(is("rollout-stuck", "Deployment/shop/apart", "stays Pending", "anti-affinity"), advising("maxUnavailable: 1")),
		is("rollout-stuck", "Deployment/shop/wiki", "lands on shop-2", "attached to shop-1"),
	))
}
