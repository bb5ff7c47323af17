package rules_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/testsupport/sample"
)

func TestNeedsFencing(t *testing.T) {
	cluster, _ := shop(two,
		sample.Workload{Name: "db", Kind: sample.StatefulSet, On: []int{1, 2}},
		sample.Workload{Name: "wiki", On: []int{1}, Storage: sample.NetworkDisk},
		sample.Workload{Name: "web", On: []int{1, 2}},
	)
	NewWithT(t).Expect(found(judged(t, cluster, lossOf("shop-1")), "needs-fencing")).To(ConsistOf(
		is("needs-fencing", "StatefulSet/shop/db", "db-0 stays Terminating on shop-1"),
		is("needs-fencing", "Deployment/shop/wiki", "is attached to shop-1"),
	))
}
