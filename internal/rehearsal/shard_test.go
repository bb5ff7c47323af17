package rehearsal

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/snapshot"
	"github.com/shakedown/shakedown/internal/testsupport/sample"
	"github.com/shakedown/shakedown/reports"
)

// upgradeOfTwoPools is in place. The pools a and b have ten nodes each, share no workload, and have an autoscaler with those limits.
func upgradeOfTwoPools(t *testing.T, limits snapshot.AutoscalerLimits) *rehearsal {
	t.Helper()
	cluster := sample.New()
	for _, pool := range []string{"a", "b"} {
		cluster.Isolate(pool, sample.Pool{Size: 10}).Add(sample.Workload{Name: "app"})
	}
	r := rehearsalOf(t, cluster, Options{Kind: reports.Upgrade})
	r.source.Autoscaler, r.source.AutoscalerLimits = snapshot.ClusterAutoscaler, limits
	NewWithT(t).Expect(r.recognisePools(r.source, nil)).To(Succeed())
	r.parts = r.split()
	return r
}

func TestPoolsThatShareAnAutoscalersLimitAreInOneShard(t *testing.T) {
	g := NewWithT(t)
	g.Expect(upgradeOfTwoPools(t, snapshot.AutoscalerLimits{}).independentSteps()).To(HaveLen(2))
	g.Expect(upgradeOfTwoPools(t, snapshot.AutoscalerLimits{MaxNodesTotal: 21}).independentSteps()).To(HaveLen(1))
	g.Expect(upgradeOfTwoPools(t, snapshot.AutoscalerLimits{MaxCoresTotal: 84}).independentSteps()).To(HaveLen(1))
}
