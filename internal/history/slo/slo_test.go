package slo

import (
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/shakedown/shakedown/internal/testsupport/seeded"
	"github.com/shakedown/shakedown/reports"
)

type timeline map[reports.Seconds]reports.Entry

func (t timeline) with(more timeline) timeline {
	merged := maps.Clone(t)
	maps.Copy(merged, more)
	return merged
}

// measure returns each SLO's samples, sorted.
func (t timeline) measure(passed bool) map[string][]reports.Seconds {
	samples, sorted := Samples{}, map[string][]reports.Seconds{}
	meter := NewMeter(samples, 1)
	for _, at := range slices.Sorted(maps.Keys(t)) {
		entry := t[at]
		entry.At = at
		meter.Observe(entry)
	}
	meter.End(passed)
	for name, counts := range samples {
		for _, took := range slices.Sorted(maps.Keys(counts)) {
			sorted[name] = append(sorted[name], slices.Repeat([]reports.Seconds{took}, counts[took])...)
		}
	}
	return sorted
}

func web(uid types.UID, state reports.Pod) reports.Entry {
	state.UID, state.Workload = uid, "web"
	state.Demands = &reports.Demands{Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists, TolerationSeconds: new(int64(5))}}}
	return reports.Entry{Pod: &state}
}

func nodeState(state reports.Node) reports.Entry { return reports.Entry{Node: &state} }

func component(stage reports.Stage) reports.Entry {
	return reports.Entry{Fault: &reports.Fault{Name: "kill", Component: "kube-scheduler", Stage: stage}}
}

// outageOfB loses a pod with its node. The replacement waits for A to be uncordoned.
var (
	untilTheEviction = timeline{
		0:    nodeState(reports.Node{Name: "a", Ready: true, Unschedulable: true}),
		0.1:  nodeState(reports.Node{Name: "b", Ready: true}),
		1:    {Workload: &reports.Workload{Name: "web", Replicas: 1}},
		2:    web("old", reports.Pod{}),
		2.25: web("old", reports.Pod{Node: "b"}),
		4:    web("old", reports.Pod{Node: "b", Started: true, Ready: true}),
		9:    {Lease: &reports.Lease{Node: "b"}},
		10:   {Fault: &reports.Fault{Name: "off", Node: "b", Silences: true, Stage: reports.Injecting}},
		16:   nodeState(reports.Node{Name: "b"}),
		16.5: web("old", reports.Pod{Node: "b", Started: true}),
		17:   nodeState(reports.Node{Name: "b", Taints: []corev1.Taint{{Key: "unreachable", Effect: corev1.TaintEffectNoExecute}}}),
		22.5: web("old", reports.Pod{Node: "b", Started: true, Terminating: true}),
		23:   web("new", reports.Pod{}),
	}
	refused   = untilTheEviction.with(timeline{24: web("new", reports.Pod{Unschedulable: "no node"})})
	outageOfB = refused.with(timeline{
		30:   nodeState(reports.Node{Name: "a", Ready: true}),
		30.5: nodeState(reports.Node{Name: "c", Ready: true}),
		33:   web("new", reports.Pod{Node: "a"}),
		34:   web("new", reports.Pod{Node: "a", Started: true, Ready: true}),
	})
)

func TestEachSLOOfAnOutage(t *testing.T) {
	NewWithT(t).Expect(outageOfB.measure(true)).To(Equal(map[string][]reports.Seconds{
		scheduling: {0.25}, startup: {1, 1.75}, unblockToBind: {3}, detection: {7}, eviction: {0.5}, replacement: {11.5}, belowReplicas: {17.5},
	}))
}

func TestAPodThatNeverRecoversCountsUnlessItsSpecMeantThat(t *testing.T) {
	g := NewWithT(t)
	unfinished := SatisfyAll(HaveKeyWithValue(replacement, ConsistOf(never)), HaveKeyWithValue(belowReplicas, ConsistOf(never)))
	healed := timeline{25: {Fault: &reports.Fault{Name: "off", Node: "b", Silences: true, Stage: reports.Undone}}, 100: {Step: "much later"}}

	g.Expect(refused.measure(false)).To(unfinished, "in a spec that failed")
	g.Expect(untilTheEviction.with(healed).measure(true)).To(unfinished, "with nothing to hold it up")
	g.Expect(refused.with(healed).measure(true)).NotTo(HaveKey(replacement), "left Pending")
	g.Expect(untilTheEviction.with(timeline{100: {Step: "much later"}}).measure(true)).NotTo(HaveKey(replacement), "left with its node down")
}

func TestAnEvictionThatWasOverdueWhenItsTaintWentIsUnfinished(t *testing.T) {
	g, due := NewWithT(t), maps.Clone(untilTheEviction) // at 22
	maps.DeleteFunc(due, func(at reports.Seconds, _ reports.Entry) bool { return at > 22 })
	untainted := nodeState(reports.Node{Name: "b", Ready: true})

	g.Expect(due.with(timeline{24: untainted}).measure(true)).To(HaveKeyWithValue(eviction, ConsistOf(never)))
	g.Expect(due.with(timeline{22.5: untainted}).measure(true)).NotTo(HaveKey(eviction), "in a race")
	g.Expect(due.with(timeline{20: component(reports.Injecting), 24: untainted}).measure(true)).NotTo(HaveKey(eviction), "in an outage")
}

func TestWhatWeCausedOrMissedIsNoSample(t *testing.T) {
	for name, interruption := range map[string]timeline{
		"an outage of the control plane": {25: component(reports.Injecting), 26: component(reports.Undone)},
		"a gap":                          {26: {Gap: &reports.Gap{Since: 25}}},
		"a change of the replicas":       {26: {Workload: &reports.Workload{Name: "web", Replicas: 2}}},
	} {
		NewWithT(t).Expect(outageOfB.with(interruption).measure(true)).To(SatisfyAll(
			Not(HaveKey(replacement)), Not(HaveKey(belowReplicas)), HaveKeyWithValue(startup, HaveLen(2)),
		), name)
	}
}

func TestALimitNeedsSamplesAndHoldsEachQuantile(t *testing.T) {
	g, samples := NewWithT(t), Samples{}
	for i := range 99 {
		samples.add(scheduling, reports.Seconds(i+1))
	}
	samples.add(scheduling, never)
	judged := func(limits Limits) reports.SLO { return samples.Judge(limits)[0] }

	g.Expect(judged(nil)).To(SatisfyAll(HaveField("Verdict", BeEmpty()), HaveField("Samples", 100), HaveField("Unfinished", 1)))
	g.Expect(judged(Limits{{scheduling, "p50"}: 50, {scheduling, "p99"}: 99}).Verdict).To(Equal(reports.Pass))
	g.Expect(judged(Limits{{scheduling, "p50"}: 49.999, {scheduling, "p99"}: 99})).To(SatisfyAll(
		HaveField("Verdict", reports.Fail), HaveField("Reason", "want p50 at most 49.999s, got 50s, among 100")))
	g.Expect(judged(Limits{{scheduling, "max"}: 3600}).Reason).To(ContainSubstring("never finished"))
	g.Expect(samples.Judge(Limits{{startup, "max"}: 1})[1].Verdict).To(Equal(reports.Inconclusive))

	limits := Limits{{scheduling, "p90"}: 0, {eviction, "max"}: 2}
	g.Expect(LimitsOf(samples.Judge(limits))).To(Equal(limits))
}

func TestAQuantileIsTheLeastSampleThatCoversItsShare(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		g, samples := NewWithT(t), Samples{}
		times := rapid.SliceOfN(rapid.IntRange(0, 30), 1, 300).Draw(t, "times")
		for _, took := range times {
			samples.add(scheduling, reports.Seconds(took))
		}
		covered := func(limit int) int {
			return 100 * len(slices.DeleteFunc(slices.Clone(times), func(took int) bool { return took > limit }))
		}
		for _, quantile := range samples.Judge(nil)[0].Quantiles {
			g.Expect(covered(int(*quantile.Seconds))).To(BeNumerically(">=", percents[quantile.Name]*len(times)))
			g.Expect(covered(int(*quantile.Seconds) - 1)).To(BeNumerically("<", percents[quantile.Name]*len(times)))
		}
	})
}

func TestAStartThatPullsItsImageIsNoSample(t *testing.T) {
	g := NewWithT(t)
	start := timeline{1: web("1", reports.Pod{Name: "web", Node: "a"}), 9: web("1", reports.Pod{Name: "web", Node: "a", Started: true})}
	pull := func(object string) timeline {
		return timeline{2: {Event: &reports.Event{Object: object, Reason: "Pulling"}}}
	}
	g.Expect(start.with(pull("Pod/other")).measure(true)).To(HaveKeyWithValue(startup, []reports.Seconds{8}))
	g.Expect(start.with(pull("Pod/web")).measure(true)).NotTo(HaveKey(startup))
}
