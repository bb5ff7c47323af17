package rules_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/testsupport/sample"
)

func TestWhatIsMissingOrRefusedIsUnmodelled(t *testing.T) {
	invalid := func(pod *corev1.PodSpec) { pod.Tolerations = []corev1.Toleration{{Key: "not a key"}} }
	cluster, _ := shop(two,
		sample.Workload{Name: "invalid", On: []int{1}, Edit: invalid},
		sample.Workload{Name: "db", Kind: sample.StatefulSet, On: []int{1, 2}, Storage: sample.NetworkDisk},
	)
	cluster.Isolate("odd", sample.Pool{Size: 1, Labels: map[string]string{"not a key": ""}})
	cluster.Team("odd", "odd").Add(sample.Workload{Name: "agent", Kind: sample.DaemonSet})
	cluster.Omit("PersistentVolume")
	NewWithT(t).Expect(judged(t, cluster, upgradeOf("shop-1", "odd-1")).Findings).To(ConsistOf(
		is("unmodelled", "Kind/PersistentVolume"),
		is("unmodelled", "Node/odd-1", "refused it"),
		is("unmodelled", "Deployment/shop/invalid", "not a key"),
	))
}

func TestPartialInputIsUnmodelled(t *testing.T) {
	cluster, _ := shop(two, sample.Workload{Name: "web", On: []int{1, 2}})
	cluster.Omit("PodDisruptionBudget")
	cluster.Omit("ServiceAccount")
	NewWithT(t).Expect(judged(t, cluster, upgradeOf("shop-1")).Findings).To(ConsistOf(
		And(is("unmodelled", "Snapshot/partial", "no PodDisruptionBudget", "no ServiceAccount"), advising("shakedown snapshot")),
	))
}
