package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/shakedown/shakedown/reports"
)

// A series is one spec's measurements of one name.
type series []reports.Measurement

func seriesOf(spec reports.Spec) (names []string, byName map[string]series) {
	byName = map[string]series{}
	for _, m := range spec.Measurements {
		if byName[m.Name] == nil {
			names = append(names, m.Name)
		}
		byName[m.Name] = append(byName[m.Name], m)
	}
	return names, byName
}

// figure takes the measurements that start at one moment as one sample, the slowest: one pause would delay them all.
func (s series) figure() Figure {
	slowest := map[string]reports.Seconds{}
	for _, m := range s {
		if m.Missed {
			m.Seconds = Never
		}
		slowest[m.From] = max(slowest[m.From], m.Seconds)
	}
	return median(slices.Collect(maps.Values(slowest)))
}

func (s series) widest() reports.Measurement {
	return slices.MaxFunc(s, func(a, b reports.Measurement) int { return cmp.Compare(a.MaxSeconds, b.MaxSeconds) })
}

// median is by nearest rank, as the SLOs' quantiles are.
func median(samples []reports.Seconds) Figure {
	slices.Sort(samples)
	return Figure{samples[(len(samples)-1)/2], len(samples)}
}

// A pool is the timings, one for each spec, that have the same name and the same terms in their windows.
type pool struct {
	name    string
	timings []Timing
}

func (c *Comparison) compareMeasurements(thresholds Thresholds) {
	for _, p := range c.pools(thresholds) {
		pooled := p.timing()
		whole, reported := pooled.judge(thresholds)
		if len(p.timings) > 1 {
			c.Timings = append(c.Timings, pooled)
		}
		reported = reported && len(p.timings) > 1
		if reported {
			c.Changes = append(c.Changes, whole)
		}
		for _, timing := range p.timings {
			c.Timings = append(c.Timings, timing)
			// A change of the whole pool is not repeated for each spec, unless one stands out from it.
			change, notable := timing.judge(thresholds)
			standsOut := change.Kind > whole.Kind || timing.slower(thresholds) && !pooled.slower(thresholds)
			if notable && (!reported || standsOut) {
				c.Changes = append(c.Changes, change)
			}
		}
	}
}

func (c *Comparison) pools(thresholds Thresholds) (pools []*pool) {
	earlier, byKey := specsByID(c.Before), map[[2]string]*pool{}
	for _, spec := range c.After.Specs {
		if !outcomeOf(spec).judged() || !outcomeOf(earlier[spec.ID]).judged() {
			continue
		}
		_, before := seriesOf(earlier[spec.ID])
		names, after := seriesOf(spec)
		for _, name := range names {
			if before[name] == nil {
				continue
			}
			key := [2]string{name, shape(after[name].widest())}
			if byKey[key] == nil {
				byKey[key] = &pool{name: name}
				pools = append(pools, byKey[key])
			}
			timing := Timing{Name: name + " in " + spec.ID, Before: before[name].figure(), After: after[name].figure(), Needs: thresholds.Samples}
			c.explain(&timing, before[name].widest(), after[name].widest())
			byKey[key].timings = append(byKey[key].timings, timing)
		}
	}
	return pools
}

// explain reads from a measurement's windows what the settings make of it.
func (c *Comparison) explain(timing *Timing, before, after reports.Measurement) {
	terms := slices.Concat(before.Terms, after.Terms)
	for _, timer := range timers {
		inWindow := slices.ContainsFunc(terms, func(term reports.Term) bool { return term.Setting == timer })
		if inWindow && c.growth(timer) != 0 {
			timing.Timers = append(timing.Timers, string(timer)+" "+c.went(timer))
		}
	}
	if len(timing.Timers) > 0 {
		timing.Shift = (after.MaxSeconds - before.MaxSeconds - c.growth(reports.Slack)).Round()
		timing.forced = after.MinSeconds != before.MinSeconds
	}
	timing.Why = periodicWait
	for _, term := range before.Terms {
		if term.Role == reports.RolePeriod {
			timing.Chance = (timing.Chance + term.Seconds).Round()
		}
	}
}

// shape is equal for two windows of one report that have the same terms, whatever their lengths.
func shape(m reports.Measurement) string {
	terms := slices.Clone(m.Terms)
	for i := range terms {
		terms[i].Seconds = 0
	}
	return fmt.Sprint(terms)
}

// timing has one sample for each spec, so that a spec with many does not outweigh the others.
func (p pool) timing() Timing {
	var before, after []reports.Seconds
	for _, each := range p.timings {
		before, after = append(before, each.Before.Seconds), append(after, each.After.Seconds)
	}
	timing := p.timings[0]
	timing.Name, timing.Before, timing.After = fmt.Sprintf("%s in %d specs", p.name, len(p.timings)), median(before), median(after)
	return timing
}
