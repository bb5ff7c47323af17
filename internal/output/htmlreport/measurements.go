package htmlreport

import (
	"slices"

	"github.com/shakedown/shakedown/reports"
)

const shownMeasurements, maxMeasurements = 8, 200

// A window is a measurement on a scale: the wait, where it had to end, and where it did.
type window struct {
	reports.Measurement
	Badge              badge
	Took               string
	Wait, Allowed, End extent
	// RunsOn is true if the window closes after the scale has ended.
	RunsOn bool
}

func newWindow(m reports.Measurement, s scale, start reports.Seconds) window {
	w := window{
		Measurement: m, Badge: outcomeOf(m), Took: m.Seconds.String(), RunsOn: start+m.MaxSeconds > s.to,
		Wait: s.between(start, start+m.Seconds), Allowed: s.between(start+m.MinSeconds, start+m.MaxSeconds), End: s.at(start + m.Seconds),
	}
	if m.Missed {
		w.Took = ">" + w.Took
	}
	return w
}

func outcomeOf(m reports.Measurement) badge {
	switch {
	case m.Missed:
		return badge{"never", bad}
	case m.Seconds < m.MinSeconds:
		return badge{"early", bad}
	case m.Seconds > m.MaxSeconds:
		return badge{"late", bad}
	default:
		return badge{"in time", good}
	}
}

func missesFirst(measurements []reports.Measurement) []reports.Measurement {
	return slices.SortedStableFunc(slices.Values(measurements), func(a, b reports.Measurement) int {
		return firstIf(outcomeOf(a).Tone == bad, outcomeOf(b).Tone == bad)
	})
}

// measurementTable gives each measurement a scale of its own.
func measurementTable(measurements []reports.Measurement) folded[window] {
	var windows []window
	for _, m := range missesFirst(measurements) {
		windows = append(windows, newWindow(m, fitting(max(m.Seconds, m.MaxSeconds)), 0))
	}
	return fold(windows, shownMeasurements, maxMeasurements)
}
