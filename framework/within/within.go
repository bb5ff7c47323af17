// Package within has the windows that measurements must fall in. Each follows from the
// cluster's settings, and has two sides: too early is as wrong as too late.
package within

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shakedown/shakedown/internal/controlplane"
	"github.com/shakedown/shakedown/internal/history/recorder"
	"github.com/shakedown/shakedown/reports"
)

// Kubernetes has no setting for these.
const (
	// startupSLO is its own objective for starting a pod whose image is present.
	startupSLO      reports.Seconds = 5
	collectorPeriod reports.Seconds = 20
)

// A Window is a timer that must run out in full, and then delays that may or may not be spent.
type Window struct {
	terms func(reports.Timing) (timer term, delays []term)
}

type term struct {
	name    string
	seconds reports.Seconds
}

func (t term) String() string { return fmt.Sprintf("%s %s", t.name, t.seconds) }

func upTo(delays func(reports.Timing) []term) Window {
	return Window{func(t reports.Timing) (term, []term) { return term{}, delays(t) }}
}

// Reaction is for what a controller does at once.
func Reaction() Window {
	return upTo(func(reports.Timing) []term { return nil })
}

// Backoff is for binding a pod that the scheduler has turned down before.
func Backoff() Window {
	return upTo(func(t reports.Timing) []term { return []term{{"scheduler back-off", t.SchedulerBackoff.Seconds}} })
}

// Startup is for starting a pod.
func Startup() Window {
	return upTo(func(reports.Timing) []term { return []term{{"start-up SLO", startupSLO}} })
}

// Toleration is for evicting a pod that tolerates a NoExecute taint for that long.
func Toleration(tolerated time.Duration) Window {
	return Window{func(reports.Timing) (term, []term) { return term{"toleration", reports.SecondsOf(tolerated)}, nil }}
}

// DefaultToleration is for evicting, from a failed node, a pod that sets no toleration of its own.
func DefaultToleration() Window {
	return Window{func(t reports.Timing) (term, []term) { return term{"default toleration", t.Toleration.Seconds}, nil }}
}

// GracePeriod is for marking a node not ready after its last heartbeat. The controller sees
// that heartbeat only at its next check, and the end of the grace period at another.
func GracePeriod() Window {
	return Window{func(t reports.Timing) (term, []term) {
		return term{"grace period", t.GracePeriod.Seconds}, []term{{"two monitor periods", 2 * t.MonitorPeriod.Seconds}}
	}}
}

// MonitorPeriod is for what the node controller does at its next check.
func MonitorPeriod() Window {
	return upTo(func(t reports.Timing) []term { return []term{{"monitor period", t.MonitorPeriod.Seconds}} })
}

// Tainting is for a lost node to get its NoExecute taint. The controller can spend
// its turn on a cached node that is still Ready, and must then wait for the next.
func Tainting() Window {
	return upTo(func(t reports.Timing) []term {
		if t.TaintInterval.Seconds > t.MonitorPeriod.Seconds {
			return []term{{"taint interval", t.TaintInterval.Seconds}}
		}
		return []term{{"monitor period", t.MonitorPeriod.Seconds}}
	})
}

// TaintInterval is for the second of two nodes that a zone loses together to get its NoExecute taint after the first.
func TaintInterval() Window {
	return Window{func(t reports.Timing) (term, []term) {
		return term{"taint interval", t.TaintInterval.Seconds}, []term{{"monitor period", t.MonitorPeriod.Seconds}}
	}}
}

// PodCollection is for deleting a terminating pod from a node that is out of service.
func PodCollection() Window {
	return upTo(func(reports.Timing) []term { return []term{{"pod collector's period", collectorPeriod}} })
}

// Recovery is for every replica to run again once the faults have ended. A node that
// returns is Ready at its next status check, which is at most a lease's duration away.
func Recovery() Window {
	return upTo(func(t reports.Timing) []term {
		return []term{{"lease", controlplane.LeaseDuration(t)}, {"scheduler back-off", t.SchedulerBackoff.Seconds}, {"start-up SLO", startupSLO}}
	})
}

// Plus is the window with one more delay that may be spent.
func (w Window) Plus(name string, delay reports.Seconds) Window {
	return Window{func(t reports.Timing) (term, []term) {
		timer, delays := w.terms(t)
		return timer, append(delays, term{name, delay})
	}}
}

// Bounds returns the window's two ends, and the arithmetic for them. Unless the start of the
// measurement is exact it was seen late, which makes the interval look shorter than it was.
func (w Window) Bounds(timing reports.Timing, exactStart bool) (earliest, latest reports.Seconds, arithmetic string) {
	timer, delays := w.terms(timing)
	early := "0s"
	if timer.seconds > 0 {
		earliest, early = timer.seconds, timer.String()
		if lag := (term{"watch lag", reports.SecondsOf(recorder.MaxLag)}); !exactStart {
			earliest, early = max(0, earliest-lag.seconds), fmt.Sprintf("%s - %s", timer, lag)
		}
	}
	var late []string
	for _, part := range slices.Concat([]term{timer}, delays, []term{{"slack", timing.Slack.Seconds}}) {
		if part.name != "" {
			latest += part.seconds
			late = append(late, part.String())
		}
	}
	return earliest.Round(), latest.Round(), early + " to " + strings.Join(late, " + ")
}
