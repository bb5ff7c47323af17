package htmlreport

import "github.com/shakedown/shakedown/reports"

// An objective is an SLO, with its quantiles on one scale.
type objective struct {
	reports.SLO
	Badge  badge
	Gauges []gauge
}

// A gauge is a time as a bar.
type gauge struct {
	extent
	Name, Value string
	Tone        tone
	// Never is true of what did not finish. It fills the track.
	Never bool
	// Limit is empty if there is none.
	Limit   string
	LimitAt extent
	Over    bool
}

func newObjective(slo reports.SLO) objective {
	o := objective{SLO: slo, Badge: badge{"NO LIMIT", neutral}}
	if slo.Verdict != "" {
		o.Badge = verdictBadge(slo.Verdict)
	}
	var longest reports.Seconds
	for _, q := range slo.Quantiles {
		for _, seconds := range []*reports.Seconds{q.Seconds, q.LimitSeconds} {
			if seconds != nil {
				longest = max(longest, *seconds)
			}
		}
	}
	for _, q := range slo.Quantiles {
		if slo.Samples > 0 || q.LimitSeconds != nil {
			o.Gauges = append(o.Gauges, quantileGauge(q, slo.Samples, fitting(longest)))
		}
	}
	return o
}

func quantileGauge(q reports.Quantile, samples int, s scale) gauge {
	g := gauge{Name: q.Name, Value: "none", Tone: inconclusive}
	switch {
	case samples == 0:
	case q.Seconds == nil:
		g.extent, g.Value, g.Tone, g.Never = extent{0, 100}, "never", caution, true
	default:
		g.extent, g.Value, g.Tone = s.between(0, *q.Seconds), q.Seconds.String(), neutral
	}
	if q.LimitSeconds == nil {
		return g
	}
	g.Limit, g.LimitAt = q.LimitSeconds.String(), s.at(*q.LimitSeconds)
	switch {
	case samples == 0:
	case g.Never || *q.Seconds > *q.LimitSeconds:
		g.Tone, g.Over = bad, true
	default:
		g.Tone = good
	}
	return g
}
