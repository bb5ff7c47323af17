package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shakedown/shakedown/reports"
)

// oneIn says how many samples there are for each that lies beyond a quantile. None lies beyond the maximum.
var oneIn = map[string]int{"p50": 2, "p90": 10, "p99": 100}

// waitsOn has the timers that can lie inside an SLO's samples, as often as each can.
var waitsOn = map[string][]reports.SettingName{
	"detection":     {reports.GracePeriod, reports.MonitorPeriod, reports.MonitorPeriod},
	"unblockToBind": {reports.SchedulerBackoff},
	"replacement":   {reports.SchedulerBackoff, reports.ProviderSync, reports.OpenStackOperation},
	"belowReplicas": timers,
}

// mixed has the quantiles that lie among the waits which specs make on purpose. One pod more or less on a lost node
// takes such a quantile from one group of waits to the next, so it is slower only once it passes the next quantile.
var mixed = map[string][]string{"replacement": {"p90", "p99"}, "belowReplicas": {"p50", "p90", "p99"}}

func (c *Comparison) compareQuantiles(thresholds Thresholds) {
	unlike := unlikeSpecs(c.Before, c.After)
	for _, pair := range c.sloPairs() {
		before, after := pair[0], pair[1]
		if before.Samples > 0 && after.Samples == 0 {
			kind := Note
			if unlike == "" && before.Samples >= thresholds.Samples { // the same specs should give the same samples
				kind = Inconclusive
			}
			c.add(kind, sloName(after), "has samples before, and none after")
		}
		if after.Unfinished > before.Unfinished {
			kind := Inconclusive
			if c.After.Count(reports.Fail) > 0 { // a spec that fails stops halfway, and has been named
				kind = Note
			}
			c.add(kind, sloName(after), fmt.Sprintf("more samples never finished: %d of %d before, %d of %d after",
				before.Unfinished, before.Samples, after.Unfinished, after.Samples))
		}
		if before.Samples == 0 || after.Samples == 0 {
			continue
		}
		// The quantiles of one SLO move together, so only the lowest of the most severe is reported.
		var changes []Change
		for _, timing := range c.quantileTimings(before, after, thresholds) {
			timing.unlike = unlike
			c.Timings = append(c.Timings, timing)
			if change, notable := timing.judge(thresholds); notable {
				changes = append(changes, change)
			}
		}
		if len(changes) > 0 {
			c.Changes = append(c.Changes, slices.MaxFunc(changes, func(a, b Change) int { return cmp.Compare(a.Kind, b.Kind) }))
		}
	}
}

func (c *Comparison) quantileTimings(before, after reports.SLO, thresholds Thresholds) (timings []Timing) {
	for _, quantile := range after.Quantiles {
		i := slices.IndexFunc(before.Quantiles, func(q reports.Quantile) bool { return q.Name == quantile.Name })
		if i < 0 {
			continue
		}
		timing := c.settingsOf(after.Name)
		// The pods of one workload are late together, so a quantile must rest on more than the few beyond it.
		timing.Name, timing.Needs = sloName(after)+" "+quantile.Name, thresholds.Samples*oneIn[quantile.Name]
		timing.Before, timing.After = figureOf(before, before.Quantiles[i]), figureOf(after, quantile)
		if slices.Contains(mixed[after.Name], quantile.Name) && i+1 < len(before.Quantiles) && before.Quantiles[i+1].Seconds != nil {
			next := before.Quantiles[i+1]
			timing.Chance = (*next.Seconds - timing.Before.Seconds).Round()
			timing.Why = fmt.Sprintf("it mixes short waits with long ones, and %s was %s", next.Name, next.Seconds)
		}
		timings = append(timings, timing)
	}
	return timings
}

// settingsOf begins the timing of an SLO with what the settings make of it.
func (c *Comparison) settingsOf(slo string) (timing Timing) {
	var longer, shorter reports.Seconds
	for _, timer := range waitsOn[slo] {
		if growth := c.growth(timer); growth != 0 {
			longer, shorter = longer+max(0, growth), shorter+min(0, growth)
			timing.Timers = slices.Compact(append(timing.Timers, string(timer)+" "+c.went(timer)))
		}
	}
	timing.Shift = cmp.Or(longer, shorter).Round() // not every sample has every timer, so they do not cancel out
	if slo == "detection" {
		timing.forced = c.growth(reports.GracePeriod) != 0
		timing.Chance, timing.Why = 2*c.Before.Cluster.Timing.MonitorPeriod.Seconds, periodicWait
	}
	return timing
}

func figureOf(slo reports.SLO, quantile reports.Quantile) Figure {
	if quantile.Seconds == nil {
		return Figure{Never, slo.Samples}
	}
	return Figure{*quantile.Seconds, slo.Samples}
}

// unlikeSpecs is empty if the SLOs of both runs come from the same specs, with the same verdicts.
func unlikeSpecs(before, after reports.Report) string {
	sampled := func(report reports.Report) (specs []string) {
		for _, spec := range report.Specs {
			if outcomeOf(spec).judged() {
				specs = append(specs, spec.ID+" "+string(spec.Verdict))
			}
		}
		return slices.Sorted(slices.Values(specs))
	}
	if slices.Equal(sampled(before), sampled(after)) {
		return ""
	}
	return "the samples come from other specs, or from specs that ended otherwise: run both with a --focus on those that pass in both"
}
