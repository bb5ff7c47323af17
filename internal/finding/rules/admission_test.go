package rules_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/testsupport/sample"
)

func podQuota(pods int64) *corev1.ResourceQuota {
	hard := corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(pods, resource.DecimalSI)}
	return &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: "team"}, Spec: corev1.ResourceQuotaSpec{Hard: hard}}
}

func TestAQuotaThatIsExactlyFullIsNoFinding(t *testing.T) {
	cluster, team := shop(two,
		sample.Workload{Name: "web", On: []int{1, 2}, Budget: sample.OneAtATime},
		sample.Workload{Name: "db", Kind: sample.StatefulSet, On: []int{1, 2}, Budget: sample.OneAtATime},
	)
	team.AddObject(podQuota(4))
	NewWithT(t).Expect(judged(t, cluster, upgradeOf()).Findings).To(BeEmpty())
}

func TestAQuotaBelowItsUsageAdmitsOnlySomeReplacements(t *testing.T) {
	cluster, team := shop(two, sample.Workload{Name: "web", On: []int{1, 1, 2}})
	team.AddObject(podQuota(2))
	NewWithT(t).Expect(judged(t, cluster, upgradeOf("shop-1")).Findings).To(ConsistOf(
		is("never-returns", "Deployment/shop/web", "2 of its 3", "exceeded quota: team"),
	))
}

func TestDeletedObjectsThatAdmissionLooksUp(t *testing.T) {
	cluster, _ := shop(two,
		sample.Workload{Name: "account", On: []int{1, 1, 2}, Budget: sample.OneAtATime, Edit: func(pod *corev1.PodSpec) { pod.ServiceAccountName = "gone" }},
		sample.Workload{Name: "runtime", On: []int{1}, Edit: func(pod *corev1.PodSpec) { pod.RuntimeClassName = new("gone") }},
	)
	NewWithT(t).Expect(judged(t, cluster, upgradeOf("shop-1")).Findings).To(ContainElements(
		is("drain-stalls", "Deployment/shop/account", `serviceaccount "gone" not found`),
		is("never-returns", "Deployment/shop/runtime", `RuntimeClass "gone" not found`),
		is("outage", "Deployment/shop/runtime", "while the API server refuses its replacement"),
	))
}

func TestAPodOnALostNodeStopsUsingItsQuota(t *testing.T) {
	cluster, team := shop(two,
		sample.Workload{Name: "web", On: []int{1, 2}},
		sample.Workload{Name: "db", Kind: sample.StatefulSet, On: []int{1, 2}},
	)
	team.AddObject(podQuota(4))
	NewWithT(t).Expect(judged(t, cluster, lossOf("shop-1")).Findings).To(ConsistOf(is("needs-fencing", "StatefulSet/shop/db", "stays Terminating")))
}
