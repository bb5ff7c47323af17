package rules_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/testsupport/sample"
	"github.com/shakedown/shakedown/reports"
)

func TestOutageInAnUpgrade(t *testing.T) {
	cluster, _ := shop(two,
		sample.Workload{Name: "single", On: []int{1}, Service: true},
		sample.Workload{Name: "together", On: []int{1, 1}},
		sample.Workload{Name: "zonal", Kind: sample.StatefulSet, On: []int{1}, Storage: sample.ZonalDisk},
		sample.Workload{Name: "apart", On: []int{1, 2}},
	)
	NewWithT(t).Expect(found(judged(t, cluster, upgradeOf("shop-1")), "outage")).To(ConsistOf(
		And(is("outage", "Deployment/shop/single", "its only Ready replica leaves shop-1"), HaveField("Particulars.Services", ConsistOf("single"))),
		And(is("outage", "Deployment/shop/together", "the last of its", "until its replacement has started"), advising("PodDisruptionBudget")),
		is("outage", "StatefulSet/shop/zonal", "while zonal-0 is Pending"),
	))
}

func TestOutageInALoss(t *testing.T) {
	cluster, _ := shop(two,
		sample.Workload{Name: "critical", On: []int{1, 1}, MilliCPU: 1500, PriorityClass: sample.NodeCritical, FailoverSeconds: 20},
		sample.Workload{Name: "victim", On: []int{2}, MilliCPU: 3000},
	)
	result := judged(t, cluster, lossOf("shop-1"))
	g := NewWithT(t)
	g.Expect(found(result, "outage")).To(ConsistOf(
		And(is("outage", "Deployment/shop/critical", "goes down with shop-1", "for about 1m10s"), advising(corev1.LabelHostname)),
		is("outage", "Deployment/shop/victim", "is preempted on shop-2"),
	))
	g.Expect(result.Recoveries).To(ConsistOf(
		reports.Recovery{Step: "shop-1", Object: "Deployment/shop/critical", Ready: 2, Lost: 2, Returned: 2, AfterSeconds: 50 + 20},
	))
}
