package rules_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/testsupport/sample"
)

func TestAWebhookThatGuardsItsOwnPods(t *testing.T) {
	cluster, team := shop(two, sample.Workload{Name: "hook", On: []int{1}, Service: true})
	team.AddWebhook(sample.Webhook{Backend: "hook", Namespaces: []string{"shop"}})
	NewWithT(t).Expect(judged(t, cluster, upgradeOf("shop-1")).Findings).To(ConsistOf(
		And(is("webhook-down", "Deployment/shop/hook", "it never comes back"), advising("namespaceSelector")),
		is("outage", "Deployment/shop/hook", "refused by its webhook shop.example.com"),
	))
}

func TestAWebhookWhoseBackendCannotMove(t *testing.T) {
	cluster, team := shop(two, sample.Workload{Name: "hook", On: []int{1}, Service: true, NoSurge: true, Storage: sample.LocalDisk})
	team.AddWebhook(sample.Webhook{Backend: "hook"})
	cluster.Team("bank", "shop").Add(sample.Workload{Name: "web", On: []int{1, 2}})
	NewWithT(t).Expect(found(judged(t, cluster, upgradeOf("shop-1")), "webhook-down")).To(ConsistOf(
		is("webhook-down", "Deployment/shop/hook", "the new pods of Deployment/bank/web are refused", "is Pending"),
	))
}

func TestAWebhookWithNoBackend(t *testing.T) {
	cluster, team := shop(two, sample.Workload{Name: "web", On: []int{1, 2}, Service: true})
	team.AddWebhook(sample.Webhook{Backend: "gone", Namespaces: []string{"shop"}})
	NewWithT(t).Expect(judged(t, cluster, upgradeOf("shop-1")).Findings).To(ConsistOf(is("webhook-down", "ValidatingWebhookConfiguration/shop")))
}
