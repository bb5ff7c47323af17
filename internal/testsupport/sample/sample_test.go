package sample

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

func census(c *Cluster) map[string]int {
	kinds := map[string]int{}
	for _, item := range c.items {
		kinds[kindOf(item)]++
	}
	return kinds
}

func TestLargeClustersHaveTheirStatedSizes(t *testing.T) {
	g := NewWithT(t)
	g.Expect(census(Production())).To(SatisfyAll(HaveKeyWithValue("Node", 60), HaveKeyWithValue("Pod", BeNumerically("~", 700, 100))))
	g.Expect(census(Uniform(50))).To(SatisfyAll(HaveKeyWithValue("Node", 50), HaveKeyWithValue("Pod", 1500)))
	g.Expect(census(Uniform(500))).To(SatisfyAll(HaveKeyWithValue("Node", 500), HaveKeyWithValue("Pod", 15_000)))
}

func TestNamesAreUniqueAndBuiltInOwnersExist(t *testing.T) {
	g, c := NewWithT(t), Production()
	names, byUID := map[string]bool{}, map[types.UID]string{}
	for _, item := range c.items {
		names[kindOf(item)+"/"+item.GetNamespace()+"/"+item.GetName()] = true
		byUID[item.GetUID()] = kindOf(item) + "/" + item.GetName()
	}
	g.Expect([]int{len(names), len(byUID)}).To(HaveEach(len(c.items)))
	for _, item := range c.items {
		for _, owner := range item.GetOwnerReferences() {
			switch owner.APIVersion {
			case corev1.SchemeGroupVersion.String(), "apps/v1", "batch/v1":
				g.Expect(byUID[owner.UID]).To(Equal(owner.Kind + "/" + owner.Name))
			}
		}
	}
}

func TestAPodThatDoesNotFitIsAMistake(t *testing.T) {
	team := New().Isolate("small", Pool{Size: 1, MilliCPU: 1000})
	NewWithT(t).Expect(func() { team.Add(Workload{Name: "app", Replicas: 2, MilliCPU: 600}) }).To(PanicWith("app does not fit on small-1"))
}
