package rules_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/testsupport/sample"
)

func TestDataLossInASurge(t *testing.T) {
	cluster, _ := shop(two,
		sample.Workload{Name: "bare", Kind: sample.Pods, On: []int{1}},
		sample.Workload{Name: "metrics", Kind: sample.StatefulSet, Owner: sample.Prometheus, On: []int{1}, Storage: sample.EmptyDir},
		sample.Workload{Name: "local", Kind: sample.StatefulSet, On: []int{1}, Storage: sample.LocalDisk},
		sample.Workload{Name: "remote", Kind: sample.StatefulSet, On: []int{1}, Storage: sample.NetworkDisk},
		sample.Workload{Name: "cache", On: []int{1}, Storage: sample.EmptyDir},
	)
	options := upgradeOf("shop-1")
	options.Strategy = "surge"
	result := judged(t, cluster, options)
	g := NewWithT(t)
	g.Expect(found(result, "data-loss")).To(ConsistOf(
		is("data-loss", "Pod/shop/bare", "it has no owner"),
		is("data-loss", "Prometheus/shop/metrics", "StatefulSet/shop/metrics: its only storage is an emptyDir"),
		is("data-loss", "StatefulSet/shop/local", "the disk of shop-1"),
	))
	g.Expect(result.Notes).To(ConsistOf("workloads that lose what is in an emptyDir (1): Deployment/shop/cache"))
}

func TestADeletedClaimGoesWithItsPod(t *testing.T) {
	cluster, _ := shop(two,
		sample.Workload{Name: "db", Kind: sample.StatefulSet, On: []int{1}, Storage: sample.NetworkDisk},
		sample.Workload{Name: "wiki", On: []int{1}, NoSurge: true, Storage: sample.NetworkDisk},
	)
	for _, claim := range sample.Each[*corev1.PersistentVolumeClaim](cluster) {
		claim.DeletionTimestamp = &sample.Now
	}
	result := judged(t, cluster, upgradeOf("shop-1"))
	g := NewWithT(t)
	g.Expect(found(result, "data-loss")).To(ConsistOf(is("data-loss", "StatefulSet/shop/db", "has been deleted"), is("data-loss", "Deployment/shop/wiki")))
	// A StatefulSet makes a new claim.
	g.Expect(found(result, "never-returns")).To(ConsistOf(And(is("never-returns", "Deployment/shop/wiki"), advising("Retain"))))
}

func TestABarePodThatOwnsPodsIsStillLost(t *testing.T) {
	cluster, _ := shop(two,
		sample.Workload{Name: "driver", Kind: sample.Pods, On: []int{1}},
		sample.Workload{Name: "driver", Kind: sample.Pods, On: []int{2, 2}, Owner: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}},
	)
	NewWithT(t).Expect(found(judged(t, cluster, upgradeOf("shop-1")), "data-loss")).To(ConsistOf(is("data-loss", "Pod/shop/driver")))
}
