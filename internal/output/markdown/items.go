package markdown

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shakedown/shakedown/internal/compare"
	"github.com/shakedown/shakedown/internal/output/prose"
	"github.com/shakedown/shakedown/internal/output/view"
	"github.com/shakedown/shakedown/reports"
)

func specs(report reports.Report, verdict reports.Verdict) (items []string) {
	for _, spec := range report.Specs {
		if spec.Verdict == verdict {
			items = append(items, item(spec.ID+":", lines(spec.Reason, spec.Detail, prose.Labelled("again", spec.Again))))
		}
	}
	return items
}

// notes are where a spec says what it left unchecked.
func notes(report reports.Report) (items []string) {
	for _, spec := range report.Specs {
		for _, note := range spec.Notes {
			items = append(items, item(spec.ID+":", note))
		}
	}
	return items
}

func skips(report reports.Report) []string {
	return grouped(report, reports.Skipped, func(spec reports.Spec) string { return spec.Reason })
}

func passes(report reports.Report) []string {
	return grouped(report, reports.Pass, func(spec reports.Spec) string {
		area, _, _ := strings.Cut(spec.ID, "/")
		return area
	})
}

// grouped has an item for each key of the specs with the verdict, which names those specs.
func grouped(report reports.Report, verdict reports.Verdict, keyOf func(reports.Spec) string) (items []string) {
	var keys []string
	ids := map[string][]string{}
	for _, spec := range report.Specs {
		if key := keyOf(spec); spec.Verdict == verdict {
			if ids[key] == nil {
				keys = append(keys, key)
			}
			ids[key] = append(ids[key], spec.ID)
		}
	}
	for _, key := range keys {
		items = append(items, item(key+":", strings.Join(ids[key], ", ")))
	}
	return items
}

// slos leaves out those that have neither a sample nor a limit.
func slos(all []reports.SLO) (items []string) {
	for _, slo := range all {
		label, text := slo.Name+":", prose.Counted(slo.Samples, "sample")
		if slo.Verdict != "" {
			label = view.Word(slo.Verdict) + " " + label
		}
		if slo.Samples > 0 {
			for _, quantile := range slo.Quantiles {
				text += ", " + quantile.Name + " " + view.Quantile(quantile)
			}
		}
		if slo.Samples > 0 || slo.Verdict != "" {
			items = append(items, item(label, lines(text, slo.Reason)))
		}
	}
	return items
}

func findings(all []reports.Finding, rehearsed reports.Rehearsal) (items []string) {
	for _, each := range view.ByEffect(all, rehearsed) {
		about := view.Details(each)
		text := []string{
			each.Message,
			prose.Labelled("nodes", strings.Join(about.Nodes, ", ")),
			prose.Labelled("services", strings.Join(about.Services, ", ")),
			prose.Labelled("fix", each.Fix),
		}
		for _, caused := range view.ByEffect(about.Caused, rehearsed) {
			text = append(text, fmt.Sprintf("forcing past it caused %s %s %s: %s", view.Severity(caused), caused.Code, caused.Object, caused.Message))
		}
		items = append(items, item(fmt.Sprintf("%s %s %s:", view.Severity(each), each.Code, each.Object), lines(text...)))
	}
	return items
}

// changes puts the most severe first.
func changes(all []compare.Change) (items []string) {
	for _, change := range slices.Backward(all) {
		items = append(items, item(strings.TrimSpace(view.Kind(change.Kind)+" "+change.Subject)+":", lines(change.Text, lines(change.Details...))))
	}
	return items
}

// lines joins those that are not empty.
func lines(all ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(all), func(line string) bool { return line == "" }), "\n")
}
