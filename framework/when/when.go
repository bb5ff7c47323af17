// Package when names the moments of a history that a measurement runs between.
package when

import (
	"fmt"
	"slices"

	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/reports"
)

// A Moment is something that may have happened.
type Moment struct {
	what string
	// find returns the moment's index, which is at least from, or -1.
	find  func(history reports.History, from int) int
	exact bool
}

// Find returns the time of the moment, if the history holds it.
func (m Moment) Find(history reports.History) (reports.Seconds, bool) {
	if i := m.find(history, 0); i >= 0 {
		return history[i].At, true
	}
	return 0, false
}

// Exact is true of a moment that we stamped just before acting, so that nothing it causes can
// come earlier. Any other is seen through a watch, a little after it happened.
func (m Moment) Exact() bool { return m.exact }

func (m Moment) String() string { return m.what }

// After is the moment, counting only what comes after another.
func (m Moment) After(other Moment) Moment {
	return Moment{m.what, func(history reports.History, from int) int {
		from = other.find(history, from)
		if from < 0 {
			return -1
		}
		return m.find(history, from+1)
	}, m.exact}
}

// Earlier is whichever of two moments comes first.
func Earlier(one, other Moment) Moment {
	return either("first", one, other, func(i, j int) int {
		if min(i, j) < 0 {
			return max(i, j)
		}
		return min(i, j)
	})
}

// Later is whichever of two moments comes last, once both have come.
func Later(one, other Moment) Moment {
	return either("last", one, other, func(i, j int) int {
		if min(i, j) < 0 {
			return -1
		}
		return max(i, j)
	})
}

func either(which string, one, other Moment, choose func(i, j int) int) Moment {
	return Moment{fmt.Sprintf("the %s of: %s; %s", which, one, other), func(history reports.History, from int) int {
		return choose(one.find(history, from), other.find(history, from))
	}, one.exact && other.exact}
}

func first(what string, match func(reports.Entry) bool) Moment {
	return Moment{what: what, find: func(history reports.History, from int) int {
		if i := slices.IndexFunc(history[from:], match); i >= 0 {
			return from + i
		}
		return -1
	}}
}

func lastIndex(history reports.History, from int, match func(reports.Entry) bool) int {
	for i := len(history) - 1; i >= from; i-- {
		if match(history[i]) {
			return i
		}
	}
	return -1
}

func ownAction(what string, match func(reports.Entry) bool) Moment {
	return Moment{what, func(history reports.History, from int) int { return lastIndex(history, from, match) }, true}
}

// Step is the latest beginning of the step with that text.
func Step(text string) Moment {
	return ownAction(text, func(entry reports.Entry) bool { return entry.Step == text })
}

// Injected is the latest request to inject the fault.
func Injected(f fault.Fault) Moment { return faultStage(f.String(), f, reports.Injecting) }

// Undone is the latest request to undo the fault.
func Undone(f fault.Fault) Moment { return faultStage("undo "+f.String(), f, reports.Undoing) }

// Ended is the latest time at which the fault was undone in full.
func Ended(f fault.Fault) Moment {
	ended := faultStage("the end of "+f.String(), f, reports.Undone)
	ended.exact = false
	return ended
}

func faultStage(what string, f fault.Fault, stage reports.Stage) Moment {
	return ownAction(what, func(entry reports.Entry) bool {
		return entry.Fault != nil && entry.Fault.Name == f.String() && entry.Fault.Stage == stage
	})
}
