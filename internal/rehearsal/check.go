package rehearsal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/check"
	"github.com/shakedown/shakedown/internal/controlplane/release"
	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/output/prose"
	"github.com/shakedown/shakedown/internal/snapshot"
	"github.com/shakedown/shakedown/reports"
)

// checkRelease runs the checks that need no twin. They are all of "shakedown check", and the first part of an upgrade.
func (r *rehearsal) checkRelease(source *snapshot.Snapshot, partial bool) (err error) {
	about, own := r.result.Rehearsal, ownRelease(source)
	upgrade := check.Upgrade{Partial: partial, AllowPartial: r.options.AllowPartial}
	if own != nil {
		about.From, upgrade.From = "v"+own.String(), own.Minor()
	}
	if r.options.To != "" {
		if upgrade.To, err = parseTarget(own, r.options.To); err != nil {
			return err
		}
	} else if upgrade.To, err = release.ParseRequest(about.From); err != nil || own == nil {
		return nil // chooseReleases says why there is nothing to rehearse
	}
	r.checked = check.Run(source, upgrade)
	about.To, about.Nodes = upgrade.To.String(), len(source.Nodes)
	about.Zones = nodesByZone(source.Nodes)
	about.NotChecked = append(about.NotChecked, r.checked.NotChecked...)
	if r.options.Kind == reports.Check {
		r.result.Cluster = reports.Cluster{Type: "snapshot", Version: about.From}
		about.Pods, about.Steps = len(source.Pods), r.checked.Path
		if len(source.Skipped) > 0 {
			about.Notes = append(about.Notes, fmt.Sprintf("files that are not read (%d): %s", len(source.Skipped), prose.List(source.Skipped)))
		}
		return nil
	}
	r.console.Checks(r.judgeChecks())
	return nil
}

// nodesByZone is for the waivers that name a zone.
func nodesByZone(nodes []*corev1.Node) map[string][]string {
	zones := map[string][]string{}
	for _, node := range nodes {
		if zone := objects.Zone(node); zone != "" {
			zones[zone] = append(zones[zone], node.Name)
		}
	}
	return zones
}

// judgeChecks returns a report of the checks' findings alone, with their waivers.
func (r *rehearsal) judgeChecks() reports.Report {
	return r.judged(r.checked.Found.Findings(), r.options.FailOn)
}

// judged returns a report of nothing but the findings, with their waivers and their verdict.
func (r *rehearsal) judged(findings []reports.Finding, failOn string) reports.Report {
	report := reports.Report{Findings: findings, Rehearsal: &reports.Rehearsal{FailOn: failOn, Zones: r.result.Rehearsal.Zones}}
	finding.Judge(&report, r.config.Waivers, time.Now())
	return report
}

// checksRuleOutAGo is true if there is a verdict to report, whether or not a twin can be built.
func (r *rehearsal) checksRuleOutAGo() bool {
	return slices.ContainsFunc(r.judgeChecks().Findings, func(f reports.Finding) bool {
		return finding.EffectOf(f, r.options.FailOn) < finding.Allows
	})
}

func (r *rehearsal) recordChecked(findings []reports.Finding) *history {
	h := &history{folder: r.folder, judge: &r.judge, repeat: reports.Check, began: r.result.StartedAt}
	for _, f := range findings {
		h.add(reports.Entry{Checked: &reports.Checked{Code: f.Code, Severity: f.Severity, Object: f.Object, Message: f.Message, Fix: f.Fix, Nodes: f.Nodes}})
	}
	return h
}

// perform records the checks, and then rehearses, unless unprepared says why it cannot.
func (r *rehearsal) perform(ctx context.Context, unprepared error) error {
	h := r.recordChecked(r.checked.Found.Findings())
	if r.options.Kind == reports.Check && unprepared == nil {
		h.add(reports.Entry{Start: &reports.Start{Rehearsal: reports.Check}})
		for _, gap := range r.model.Gaps() {
			h.add(gap)
		}
		h.addAction(reports.Action{Verb: reports.Complete})
	}
	if err := cmp.Or(h.flush(), unprepared); err != nil || r.options.Kind == reports.Check {
		return err
	}
	if !r.options.Keep {
		r.foresee()
	}
	if err := r.keepUp(); err != nil {
		return err
	}
	r.parts = r.split()
	return r.repeatAll(ctx)
}
