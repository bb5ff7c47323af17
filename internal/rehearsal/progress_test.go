package rehearsal

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/internal/rehearsal/platform"
	"github.com/shakedown/shakedown/internal/testsupport/sample"
	"github.com/shakedown/shakedown/reports"
)

// firstRepeat is of three nodes, the last of which has all of the eight pods.
func firstRepeat(t *testing.T, options Options) *progress {
	t.Helper()
	cluster := sample.New()
	cluster.Isolate("shop", sample.Pool{Size: 3}).Add(sample.Workload{Name: "app", On: []int{3, 3, 3, 3, 3, 3, 3, 3}})
	r := rehearsalOf(t, cluster, options)
	r.repeats = 1
	return r.newProgress(r.steps, func(*model.Workload) bool { return false })
}

func TestTheTimeLeftGoesByEffort(t *testing.T) {
	g, p := NewWithT(t), firstRepeat(t, Options{Kind: reports.Upgrade, Repeat: 1})
	synctest.Test(t, func(*testing.T) {
		p.reach(0)
		g.Expect(p.timeLeft()).To(BeZero())
		<-time.After(4 * time.Second)
		p.reach(2)
		g.Expect(p.timeLeft().Seconds()).To(BeNumerically("~", 10*allowance))
	})
}

func TestTheTimeLeftCountsTheRepeatsThatWereAskedFor(t *testing.T) {
	p := firstRepeat(t, Options{Kind: reports.Upgrade, Repeat: 3})
	NewWithT(t).Expect(p.left()).To(BeNumerically("~", 3*14+2*p.toBuild()))
}

func TestTheTimeLeftCountsTheRepeatsOfACloseCall(t *testing.T) {
	g, p := NewWithT(t), firstRepeat(t, Options{Kind: reports.Upgrade, Repeat: 1, Explore: true})
	g.Expect(p.toRepeat(nil)).To(BeZero())
	each := 14 + p.toReset(14)
	g.Expect(p.toRepeat([]string{"shop-3"})).To(BeNumerically("~", (mostCloseCalls-1)*each))
	p.soFar.blocked = true
	g.Expect(p.toRepeat([]string{"shop-3"})).To(BeNumerically("~", (fewestWithABlocker-1)*each))
}

func TestATwinTakesAsLongToBuildForFewSteps(t *testing.T) {
	one := firstRepeat(t, Options{Kind: reports.NodeLoss, Lose: []string{"shop-1"}})
	all := firstRepeat(t, Options{Kind: reports.NodeLoss})
	NewWithT(t).Expect(one.toBuild()).To(Equal(all.toBuild()))
}

func TestANodeWithOnlyPodsInBulkTakesLittleEffortUnlessItIsReplaced(t *testing.T) {
	g, p := NewWithT(t), firstRepeat(t, Options{Kind: reports.Upgrade})
	always, pool := func(*model.Workload) bool { return true }, &platform.Pool{}
	p.poolOf = map[string]*platform.Pool{"shop-3": pool}
	pool.Strategy = reports.InPlace
	g.Expect(p.effortsWith(always)["shop-3"]).To(BeNumerically("~", 8*effortInBulk))
	pool.Strategy = reports.Reimage
	g.Expect(p.effortsWith(always)["shop-3"]).To(BeNumerically("~", 8*effortInBulk+effortOfANode))
}
