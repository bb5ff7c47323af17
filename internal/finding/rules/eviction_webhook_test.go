package rules_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/testsupport/sample"
)

func TestAnEvictionWebhookCountsOnlyWhereItsPodsAreDrained(t *testing.T) {
	cluster, team := shop(two, sample.Workload{Name: "web", On: []int{1, 2}, Service: true})
	team.AddWebhook(sample.Webhook{Backend: "web", Resources: []string{"pods/eviction"}, Namespaces: []string{"shop"}})
	cluster.Team("bank", "shop").AddWebhook(sample.Webhook{Backend: "web", Resources: []string{"pods/eviction"}, Namespaces: []string{"bank"}})
	NewWithT(t).Expect(judged(t, cluster, upgradeOf("shop-1")).Findings).To(ConsistOf(And(is("unmodelled", "ValidatingWebhookConfiguration/shop"), at("shop-1"))))
}
