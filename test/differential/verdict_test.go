package differential

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shakedown/shakedown/reports"
)

// replays is how many more real drains may show a blocker that the rehearsal saw in only some repeats.
const replays = 4

type verdict string

const (
	trueGo        verdict = "true go"
	trueNoGo      verdict = "true no-go"
	dependsOnTies verdict = "depends on ties"
	falseGo       verdict = "false go"
	falseNoGo     verdict = "false no-go"
	unknown       verdict = "unknown"
)

func (v verdict) isFalse() bool { return v == falseGo || v == falseNoGo }

// A prediction is all that is read of a rehearsal.
type prediction struct {
	exitCode int
	report   reports.Report
}

// A failure is the evidence that a real upgrade failed. It is empty for one that succeeded.
type failure string

// judge compares a prediction with a real drain. Replay drains the same placement once more.
func judge(predicted prediction, observed failure, replay func() failure) verdict {
	switch {
	case predicted.exitCode == 3:
		return unknown
	case predicted.exitCode == 0 && observed == "":
		return trueGo
	case predicted.exitCode == 0:
		return falseGo
	case observed != "":
		return trueNoGo
	case !predicted.dependsOnTies():
		return falseNoGo
	}
	for range replays {
		if replay() != "" {
			return dependsOnTies
		}
	}
	return falseNoGo
}

// dependsOnTies reports whether there are blockers, and each was seen in only some repeats.
func (p prediction) dependsOnTies() bool {
	some := false
	for _, found := range p.report.Findings {
		if found.Severity != "blocker" {
			continue
		}
		if found.Seen >= p.report.Rehearsal.Repeats {
			return false
		}
		some = true
	}
	return some
}

type outcome struct {
	verdict verdict
	// healthy means that no real drain failed.
	healthy bool
}

// A tally has the outcome of each seed.
type tally map[uint64]outcome

func (t tally) seeds(v verdict) []uint64 {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(seed uint64) bool { return t[seed].verdict != v })
}

func (t tally) String() string {
	healthy := 0
	for _, each := range t {
		if each.healthy {
			healthy++
		}
	}
	var counts []string
	for _, v := range []verdict{trueGo, trueNoGo, dependsOnTies, falseGo, falseNoGo, unknown} {
		seeds := t.seeds(v)
		count := fmt.Sprintf("%s %d", v, len(seeds))
		if v != trueGo && v != trueNoGo && len(seeds) > 0 {
			count += fmt.Sprintf(" (seeds %s)", strings.Trim(fmt.Sprint(seeds), "[]"))
		}
		counts = append(counts, count)
	}
	return fmt.Sprintf("%d clusters, %d healthy: %s", len(t), healthy, strings.Join(counts, ", "))
}

// excesses names the verdicts of which there are too many.
func (t tally) excesses() []string {
	allowed := map[verdict]int{falseGo: 0, falseNoGo: len(t) / 100, unknown: max(1, len(t)/20)}
	var excesses []string
	for _, v := range slices.Sorted(maps.Keys(allowed)) {
		if count := len(t.seeds(v)); count > allowed[v] {
			excesses = append(excesses, fmt.Sprintf("%s: want at most %d, got %d", v, allowed[v], count))
		}
	}
	return excesses
}
