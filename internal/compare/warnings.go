package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/shakedown/shakedown/internal/output/prose"
	"github.com/shakedown/shakedown/reports"
)

func warnings(before, after reports.Report) []string {
	texts := slices.Concat(clusterWarnings(before, after), inputWarnings(before, after))
	switch {
	case before.StartedAt.IsZero() || after.StartedAt.IsZero():
	case after.StartedAt.Equal(before.StartedAt):
		texts = append(texts, "both began at the same instant: is this one report twice?")
	case after.StartedAt.Before(before.StartedAt) && !upgraded(before, after):
		texts = append(texts, "AFTER began earlier than BEFORE: are they the wrong way round?")
	}
	for _, text := range runProblems(before) {
		texts = append(texts, "BEFORE "+text)
	}
	return texts
}

// upgraded is true if AFTER has the later release. Then it does not matter which was run first.
func upgraded(before, after reports.Report) bool {
	from, fromErr := version.ParseGeneric(before.Cluster.Version)
	to, toErr := version.ParseGeneric(after.Cluster.Version)
	return fromErr == nil && toErr == nil && to.GreaterThan(from)
}

// differs is a warning if both sides say, and do not agree.
func differs(what, before, after string) []string {
	if before == after || before == "" || after == "" {
		return nil
	}
	return []string{fmt.Sprintf("%s differs: %s before, %s after", what, before, after)}
}

func clusterWarnings(before, after reports.Report) []string {
	texts := slices.Concat(differs("the cluster", clusterType(before), clusterType(after)), differs("the cluster's ID", before.Cluster.ID, after.Cluster.ID))
	if before.OpenStack != nil && after.OpenStack != nil {
		texts = append(texts, differs("OpenStack", before.OpenStack.String(), after.OpenStack.String())...)
	}
	if before.Rehearsal == nil || !simulated(before) || !simulated(after) {
		return texts
	}
	// A twin has no ID. Its pods come and go with the very changes that are being compared, so only its nodes tell.
	from, to := before.Rehearsal, after.Rehearsal
	texts = append(texts, differs("the cluster's number of nodes", strconv.Itoa(from.Nodes), strconv.Itoa(to.Nodes))...)
	only := slices.DeleteFunc([]string{
		prose.Labelled("only before", prose.First(maxNames, without(from.Steps, to.Steps))),
		prose.Labelled("only after", prose.First(maxNames, without(to.Steps, from.Steps))),
	}, func(text string) bool { return text == "" })
	if len(only) > 0 {
		texts = append(texts, "other nodes or zones were simulated; "+strings.Join(only, "; "))
	}
	return texts
}

func clusterType(report reports.Report) string {
	if report.Cluster.SimulatedNodes {
		return report.Cluster.Type + " with simulated nodes"
	}
	return report.Cluster.Type
}

func inputWarnings(before, after reports.Report) []string {
	texts := differs("shakedown's version", before.Tool, after.Tool)
	from, to := flagFields(before), flagFields(after)
	for _, flag := range slices.Sorted(maps.Keys(from)) {
		texts = append(texts, differs(flag, from[flag], to[flag])...)
	}
	flags := sets.New[string]()
	for _, input := range slices.Concat(before.Inputs, after.Inputs) {
		flags.Insert(input.Flag)
	}
	for _, flag := range sets.List(flags) {
		if from[flag] == to[flag] { // or else it has been said
			const absent = "not given"
			texts = append(texts, differs(flag, cmp.Or(given(before, flag), absent), cmp.Or(given(after, flag), absent))...)
		}
	}
	return texts
}

// flagFields are the flags that have a field of their own in a report, which holds their default too.
func flagFields(report reports.Report) map[string]string {
	if r := report.Rehearsal; r != nil {
		return map[string]string{"--strategy": r.Strategy, "--parallel": strconv.Itoa(r.Parallel), "--fail-on": r.FailOn}
	}
	return map[string]string{"--timing": report.Cluster.Timing.Profile}
}

// given returns the values of a flag, which may have been repeated.
func given(report reports.Report, flag string) string {
	var values []string
	for _, input := range report.Inputs {
		if input.Flag == flag {
			values = append(values, strconv.Quote(input.Value))
		}
	}
	return strings.Join(values, " ")
}
