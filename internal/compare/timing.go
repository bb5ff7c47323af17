package compare

import (
	"fmt"
	"math"
	"strings"

	"github.com/shakedown/shakedown/reports"
)

// Thresholds say when a slower timing is a regression: it is past both, with enough samples.
type Thresholds struct {
	Absolute reports.Seconds
	Percent  float64
	// Samples is the least number on each side.
	Samples int
}

// DefaultThresholds are those of "shakedown compare".
var DefaultThresholds = Thresholds{Absolute: 1, Percent: 25, Samples: 5}

func (t Thresholds) passed(from, to reports.Seconds) bool {
	rise := (to - from).Round()
	return rise > t.Absolute && float64(rise)*100 > t.Percent*float64(from)
}

// Never is the length of what did not finish.
var Never = reports.Seconds(math.Inf(1))

const periodicWait = "it waits for a controller's next turn"

// A Timing is one span of time in both runs.
type Timing struct {
	Name          string
	Before, After Figure
	// Needs is the least number of samples for a regression, or 0 if no number is enough.
	Needs int
	// Timers describe the changed settings that it waits on. Shift is the most by which they move it.
	Timers []string
	Shift  reports.Seconds
	// Chance is how far it may move with no cause, for the reason in Why.
	Chance reports.Seconds
	Why    string

	// forced is true if a timer that must run out in full has changed.
	forced bool
	// unlike says why the two sides' samples are not of the same things, or is empty.
	unlike string
}

// A Figure is a quantile of some samples.
type Figure struct {
	Seconds reports.Seconds
	Samples int
}

func (f Figure) String() string {
	if f.Seconds == Never {
		return "never"
	}
	return fmt.Sprintf("%.2fs", f.Seconds)
}

// expected is BEFORE's time with the settings of AFTER. A shorter timer is no promise of a shorter time, so only a longer one counts.
func (t Timing) expected() reports.Seconds { return t.Before.Seconds + max(0, t.Shift) }

func (t Timing) slower(thresholds Thresholds) bool {
	return thresholds.passed(t.expected(), t.After.Seconds)
}

// judge returns the change in the timing, and whether it is worth reporting.
func (t Timing) judge(thresholds Thresholds) (change Change, notable bool) {
	enough := t.Needs > 0 && min(t.Before.Samples, t.After.Samples) >= t.Needs
	cause := t.cause(thresholds)
	change = Change{Kind: Note, Subject: t.Name, Text: t.movement() + cause}
	switch {
	case !t.slower(thresholds):
		faster := enough && t.unlike == "" && t.Before.Seconds-t.After.Seconds > t.Chance && thresholds.passed(t.After.Seconds, t.Before.Seconds)
		return change, faster || cause != ""
	case t.After.Seconds-t.expected() <= t.Chance:
		change.Text += fmt.Sprintf("; up to %s is chance, as %s", t.Chance, t.Why)
	case t.Needs == 0:
		change.Text += "; the one slowest sample is too few to judge"
	case !enough:
		change.Text += fmt.Sprintf("; too few samples to judge, as it takes %d", t.Needs)
	case t.unlike != "":
		change.Kind, change.Details = Inconclusive, []string{t.unlike}
	default:
		change.Kind = Regression
		change.Text += fmt.Sprintf("; that is over %s and over %v%%", thresholds.Absolute, thresholds.Percent)
	}
	return change, true
}

// cause is what the changed timers have to do with the move, or empty.
func (t Timing) cause(thresholds Thresholds) string {
	moved, timers := t.After.Seconds-t.Before.Seconds, strings.Join(t.Timers, " and ")
	switch {
	case t.Before.Seconds == Never, moved*t.Shift <= 0, t.Shift == 0:
		return ""
	case t.Shift > 0 && (t.slower(thresholds) || moved-t.Shift > max(t.Chance, thresholds.Absolute)):
		return fmt.Sprintf("; %s, which explains at most %s of that", timers, t.Shift)
	case t.forced:
		return ", since " + timers
	case max(moved, -moved) > thresholds.Absolute:
		return "; " + timers + ", which can explain that"
	default:
		return ""
	}
}

func (t Timing) movement() string {
	direction, samples := "slower", fmt.Sprintf("%d and %d samples", t.Before.Samples, t.After.Samples)
	if t.After.Seconds < t.Before.Seconds {
		direction = "faster"
	}
	if t.Before.Samples == 1 && t.After.Samples == 1 {
		samples = "1 sample each"
	}
	return fmt.Sprintf("%s, from %s to %s (%s)", direction, t.Before, t.After, samples)
}
