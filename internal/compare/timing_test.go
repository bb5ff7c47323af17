package compare_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/framework/within"
	"github.com/shakedown/shakedown/internal/compare"
	"github.com/shakedown/shakedown/internal/history/slo"
	"github.com/shakedown/shakedown/reports"
)

// measured is a run with a spec for each list of times.
func measured(timing reports.Timing, window within.Window, specs ...[]reports.Seconds) reports.Report {
	report := run()
	report.Cluster.Timing = timing
	for i, times := range specs {
		spec := reports.Spec{ID: fmt.Sprint("x", i), Verdict: pass}
		for event, seconds := range times {
			m := reports.Measurement{Name: "wait", From: fmt.Sprint("event ", event), Seconds: seconds, Terms: window.Terms(timing, false)}
			m.MinSeconds, m.MaxSeconds, m.Window = window.Bounds(timing, false)
			spec.Measurements = append(spec.Measurements, m)
		}
		report.Specs = append(report.Specs, spec)
	}
	return report
}

func times(count int, seconds reports.Seconds) []reports.Seconds {
	return slices.Repeat([]reports.Seconds{seconds}, count)
}

func started(specs ...[]reports.Seconds) reports.Report {
	return measured(defaults, within.Startup(), specs...)
}

func TestATimingRegressesPastBothThresholdsWithEnoughSamples(t *testing.T) {
	expect(t, started(times(5, 2)), started(times(5, 3.001)), fail,
		`regression wait in x0: slower, from 2.00s to 3.00s \(5 and 5 samples\); that is over 1s and over 25%`)
	expect(t, started(times(5, 2)), started(times(5, 3)), pass)
	expect(t, started(times(5, 8)), started(times(5, 10)), pass)
	expect(t, started(times(5, 8)), started(times(5, 10.001)), fail, "regression")
	expect(t, started(times(5, 0)), started(times(5, 2)), fail, "regression")
	expect(t, started(times(5, 2)), started(times(4, 6)), pass, "note wait in x0: .*too few samples")
	expect(t, started(times(4, 2)), started(times(5, 6)), pass, "note wait in x0: .*too few samples")
	expect(t, started(times(5, 2)), started(append(times(3, 2), 60, 60)), pass)
	expect(t, started(times(5, 6)), started(times(5, 2)), pass, "note wait in x0: faster")
}

func TestWhatFollowsOneMomentIsOneSample(t *testing.T) {
	together := func(seconds ...reports.Seconds) reports.Report {
		report := started(seconds)
		for i := range seconds {
			report.Specs[1].Measurements[i].From = "the uncordon"
		}
		return report
	}
	expect(t, together(times(9, 1)...), together(append(times(8, 4), 5)...), pass, `note wait in x0: slower, from 1.00s to 5.00s \(1 sample each\); too few`)
}

func TestSpecsThatMeasureTheSameArePooled(t *testing.T) {
	each := func(seconds ...reports.Seconds) reports.Report {
		return started(slices.Collect(slices.Chunk(seconds, 1))...)
	}
	expect(t, each(times(5, 1)...), each(times(5, 4)...), fail, "regression wait in 5 specs")
	expect(t, each(times(5, 1)...), each(1, 1, 1, 1, 4), pass, "note wait in x4")
	expect(t, each(times(4, 1)...), each(times(5, 4)...), pass, "note wait in 4 specs: .*too few", "note : passed after")
	// The quick specs do not hide the one with samples enough of its own.
	expect(t, started(times(1, 1), times(1, 1), times(5, 1)), started(times(1, 1), times(1, 1), times(5, 4)), fail, "regression wait in x2")
	expect(t, started(times(1, 1), times(5, 1)), started(times(1, 4), times(5, 4)), fail, "note wait in 2 specs", "regression wait in x1")
}

func TestAMissedMomentIsSlowerThanAnyTime(t *testing.T) {
	missed := started(times(1, 1))
	missed.Specs[1].Measurements[0].Missed = true
	expect(t, started(times(1, 1)), missed, pass, "note wait in x0: slower, from 1.00s to never")
}

func TestAChangedTimerIsANote(t *testing.T) {
	const setting = `note nodeMonitorGracePeriod: went from \d0s to \d0s \(read\)`
	longer, lax, older := defaults, defaults, defaults
	longer.GracePeriod, lax.Slack, older.TaintInterval = read(50), read(60), reports.Setting{}
	detected := func(timing reports.Timing, count int, seconds reports.Seconds) reports.Report {
		return measured(timing, within.GracePeriod(), times(count, seconds))
	}
	const since = `note wait in x0: slower, from 4\d.00s to 5\d.00s .*, since nodeMonitorGracePeriod went from 40s to 50s$`
	expect(t, detected(defaults, 1, 49), detected(longer, 1, 50), pass, setting, since)
	expect(t, detected(defaults, 9, 41), detected(longer, 9, 59), pass, setting, since)
	expect(t, detected(longer, 1, 55), detected(defaults, 1, 45), pass, setting, "note wait in x0: faster.*since")
	expect(t, detected(defaults, 9, 41), detected(longer, 9, 70), fail, setting, "regression wait in x0: .*explains at most 10s of that")
	// Neither another timer nor more slack is an excuse.
	expect(t, started(times(5, 1)), measured(longer, within.Startup(), times(5, 4)), fail, setting, "regression wait in x0: [^;]*; that is over")
	expect(t, detected(defaults, 9, 41), detected(lax, 9, 70), fail, "note slack", "regression")
	lax.GracePeriod = read(50)
	expect(t, detected(defaults, 9, 41), detected(lax, 9, 70), fail, "note slack", setting, "regression")
	expect(t, detected(older, 1, 41), detected(defaults, 1, 41), pass)
}

func TestWaitingForAControllersTurnIsChance(t *testing.T) {
	tainted := func(seconds reports.Seconds) reports.Report {
		return measured(defaults, within.Tainting(), times(5, seconds))
	}
	expect(t, tainted(0.1), tainted(9), pass, "note wait in x0: .*up to 10s is chance")
	expect(t, tainted(0.1), tainted(11), fail, "regression")
}

func TestEveryWindowIsReadForItsTimersAndItsChance(t *testing.T) {
	doubled := defaults
	for _, s := range []*reports.Setting{
		&doubled.LeaseRenewal, &doubled.MonitorPeriod, &doubled.GracePeriod, &doubled.Toleration, &doubled.TaintInterval,
		&doubled.SchedulerBackoff, &doubled.ProviderSync, &doubled.OpenStackTimeout, &doubled.OpenStackOperation,
	} {
		s.Seconds *= 2
	}
	for i, want := range []struct {
		window within.Window
		timers int
		chance reports.Seconds
	}{
		{within.Reaction(), 0, 0}, {within.Backoff(), 1, 10}, {within.DefaultToleration(), 1, 0}, {within.GracePeriod(), 2, 10},
		{within.MonitorPeriod(), 1, 5}, {within.Tainting(), 1, 10}, {within.TaintInterval(), 2, 5}, {within.PodCollection(), 0, 20},
		{within.Recovery(), 2, 50}, {within.Capsule(), 2, 5}, {within.CapsuleAfterHang(), 3, 10}, {within.CapsuleReplacement(), 2, 15},
	} {
		timings := compared(t, measured(defaults, want.window, times(1, 1)), measured(doubled, want.window, times(1, 1))).Timings
		NewWithT(t).Expect(timings).To(ConsistOf(SatisfyAll(HaveField("Timers", HaveLen(want.timers)), HaveField("Chance", want.chance))), "window %d", i)
	}
}

type counts = map[reports.Seconds]int

func sampled(report reports.Report, name string, samples counts) reports.Report {
	report.SLOs = slo.Samples{name: samples}.Judge(nil)
	return report
}

func TestAQuantileNeedsSamplesBeyondIt(t *testing.T) {
	bound := func(samples counts) reports.Report { return sampled(run(), "scheduling", samples) }
	expect(t, bound(counts{0.1: 10}), bound(counts{2: 10}), fail, "regression slo/scheduling p50")
	expect(t, bound(counts{0.1: 9}), bound(counts{2: 9}), pass, "note slo/scheduling p50: .*it takes 10")
	expect(t, bound(counts{0.1: 50}), bound(counts{0.1: 44, 2: 6}), fail, "regression slo/scheduling p90")
	expect(t, bound(counts{0.1: 49}), bound(counts{0.1: 43, 2: 6}), pass, "note slo/scheduling p90: .*it takes 50")
	expect(t, bound(counts{0.1: 500}), bound(counts{0.1: 494, 2: 6}), fail, "regression slo/scheduling p99")
	expect(t, bound(counts{0.1: 500}), bound(counts{0.1: 499, 60: 1}), pass, "note slo/scheduling max")
	expect(t, bound(counts{0.1: 10}), run(), reports.Inconclusive, "inconclusive slo/scheduling: has samples before, and none after")
	expect(t, run(), bound(counts{9: 10}), pass)

	expect(t, bound(counts{0.1: 10}), sampled(withSpec(pass), "scheduling", counts{2: 10}), inconclusive,
		"inconclusive slo/scheduling p50: .*other specs", "note : passed after")
	expect(t, bound(counts{0.1: 10}), sampled(withSpec(skipped), "scheduling", counts{2: 10}), fail, "regression")
}

func TestUnfinishedSamples(t *testing.T) {
	never := reports.Seconds(math.Inf(1))
	bound := func(report reports.Report, finished, unfinished int) reports.Report {
		return sampled(report, "scheduling", counts{0.1: finished, never: unfinished})
	}
	const more = "slo/scheduling: more samples never finished"
	expect(t, bound(run(), 20, 0), bound(run(), 19, 1), inconclusive, "inconclusive "+more, "note slo/scheduling p99: .*to never")
	expect(t, bound(run(), 20, 0), bound(run(), 5, 15), fail, "inconclusive "+more, "regression slo/scheduling p50: .*to never")
	expect(t, bound(withSpec(fail), 20, 0), bound(withSpec(fail), 19, 1), pass, "unchanged x", "note "+more, "note slo/scheduling p99")
	expect(t, bound(run(), 5, 15), bound(run(), 5, 15), pass)
}

func TestAQuantileFollowsItsTimers(t *testing.T) {
	longer := edited(run(), func(r *reports.Report) { r.Cluster.Timing.GracePeriod = read(60) })
	const setting = "note nodeMonitorGracePeriod"
	expect(t, sampled(run(), "detection", counts{44: 20}), sampled(longer, "detection", counts{64: 20}), pass, setting,
		"note slo/detection p50: .*, since nodeMonitorGracePeriod went from 40s to 60s")
	expect(t, sampled(run(), "detection", counts{44: 20}), sampled(longer, "detection", counts{90: 20}), fail, setting, "regression slo/detection p50")
	expect(t, sampled(run(), "eviction", counts{0.1: 20}), sampled(longer, "eviction", counts{5: 20}), fail, setting, "regression slo/eviction p50")
}

// These are the shapes of two real runs of one release.
func TestAMedianBetweenTwoGroupsOfWaitsMayJump(t *testing.T) {
	short := func(samples counts) reports.Report { return sampled(run(), "belowReplicas", samples) }
	before := short(counts{0.13: 13, 3.1: 8, 5.4: 4, 31: 1})
	expect(t, before, short(counts{0.13: 10, 3.1: 8, 5.4: 4, 31: 1}), pass, "note slo/belowReplicas p50: .*is chance, as it mixes")
	expect(t, before, short(counts{6: 22, 31: 1}), fail, "regression slo/belowReplicas p50")
	NewWithT(t).Expect(compared(t, before, before).Timings).To(ContainElement(HaveField("Before", compare.Figure{Seconds: 0.13, Samples: 26})))
}

func TestAShorterTimerMakesNoRegression(t *testing.T) {
	quick, traded := defaults, defaults
	quick.SchedulerBackoff, traded.Toleration, traded.GracePeriod = read(1), read(3), read(50)
	expect(t, measured(defaults, within.Backoff(), times(5, 0.1)), measured(quick, within.Backoff(), times(5, 0.2)), pass, "note schedulerBackoff")
	expect(t, sampled(run(), "unblockToBind", counts{0.1: 20}), sampled(measured(quick, within.Backoff()), "unblockToBind", counts{0.2: 20}), pass,
		"note schedulerBackoff")
	expect(t, sampled(run(), "belowReplicas", counts{1: 20}), sampled(measured(traded, within.Backoff()), "belowReplicas", counts{9: 20}), pass,
		"note defaultToleration", "note nodeMonitorGracePeriod", "note slo/belowReplicas p50: .*which can explain that")
}

func TestOnlyLikeIsComparedWithLike(t *testing.T) {
	// A pod's start and a capsule's share a name, and no pool.
	both := func(seconds reports.Seconds) reports.Report {
		report := started(times(1, seconds))
		report.Specs = append(report.Specs, measured(defaults, within.Capsule(), nil, times(1, seconds)).Specs[2])
		return report
	}
	expect(t, both(1), both(9), pass, "note wait in x0", "note wait in x1")

	spoilt := edited(started(times(5, 9)), func(r *reports.Report) { r.Verdict, r.Specs[1].Verdict = inconclusive, inconclusive })
	expect(t, started(times(5, 1)), spoilt, inconclusive, "inconclusive x0")
	// A spec that is fixed runs further, and gives samples that it did not before.
	expect(t, sampled(withSpec(fail), "startup", counts{1: 10}), sampled(withSpec(pass), "startup", counts{9: 10}), inconclusive, "fixed x",
		"inconclusive slo/startup p50")
}

func TestRewordingAWindowChangesNoVerdict(t *testing.T) {
	reworded := func(report reports.Report, sentence string) reports.Report {
		for i := range report.Specs[1].Measurements {
			report.Specs[1].Measurements[i].Window = sentence
		}
		return report
	}
	tainted := func(seconds reports.Seconds) reports.Report {
		return reworded(measured(defaults, within.Tainting(), times(5, seconds)), "at most one check of the nodes")
	}
	expect(t, tainted(0.1), tainted(9), pass, "note wait in x0: .*up to 10s is chance")
	expect(t, reworded(started(times(5, 1)), "0s to monitor period 60s"), started(times(5, 9)), fail, "regression")
}
