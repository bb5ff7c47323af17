package rehearsal

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/snapshot"
	"github.com/shakedown/shakedown/reports"
)

func TestABlockerThatIsWaivedInItsZoneDoesNotEndTheRepeats(t *testing.T) {
	g, r := NewWithT(t), newRehearsal(Options{Kind: reports.Upgrade}, nil)
	r.result.Rehearsal.Zones = map[string][]string{"az1": {"shop-1"}, "az2": {"shop-2"}}
	r.config.Waivers = []reports.Waiver{{Code: string(finding.DrainStalls), Object: "Deployment/shop/db", Zone: "az1", Expires: "2999-01-01"}}
	stallAt := func(node string) []reports.Finding {
		var found finding.Set
		found.Add(finding.Draft{Code: finding.DrainStalls, Object: "Deployment/shop/db", Nodes: []string{node}})
		return found.Findings()
	}
	g.Expect(r.hasBlocker(stallAt("shop-1"))).To(BeFalse())
	g.Expect(r.hasBlocker(stallAt("shop-2"))).To(BeTrue())
}

func TestARepeatAlsoDrainsThePoolsThatUsedUpAnAutoscalersLimit(t *testing.T) {
	g, r := NewWithT(t), upgradeOfTwoPools(t, snapshot.AutoscalerLimits{MaxNodesTotal: 21})
	g.Expect(r.stepsToRepeat([]string{"b-1"})).To(HaveLen(10))
	r.scaledUpLike = []string{"a-3"}
	g.Expect(r.stepsToRepeat([]string{"b-1"})).To(HaveLen(20))
}
