package htmlreport

import (
	"fmt"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/output/view"
	"github.com/shakedown/shakedown/reports"
)

const shownNames = 12

// A discovery is a finding as it is shown.
type discovery struct {
	Anchor                     string
	Badge                      badge
	Open                       bool
	Code, Object, Message, Fix string
	// Seen is empty unless the drill was repeated.
	Seen            string
	Nodes, Services folded[string]
	Waiver          *reports.Waiver
	// Caused is what forcing past it caused, and Forced is true of each of those.
	Caused []*discovery
	Forced bool

	nodes []string
}

var bearingTones = [...]tone{finding.Fails: bad, finding.MakesInconclusive: doubtful, finding.Allows: caution, finding.Waived: neutral}

func discoveries(findings []reports.Finding, played reports.Rehearsal, anchor string) (all []*discovery) {
	for i, f := range view.ByEffect(findings, played) {
		about := view.Particulars(f)
		d := &discovery{
			Anchor: fmt.Sprint(anchor, "-", i+1), Badge: badge{view.Severity(f), bearingTones[finding.EffectOf(f, played.FailOn)]},
			Code: f.Code, Object: f.Object, Message: f.Message, Fix: f.Fix, Waiver: about.Waiver, nodes: about.Nodes,
		}
		if len(d.nodes) == 0 && f.Node != "" {
			d.nodes = []string{f.Node}
		}
		d.Nodes, d.Services = fold(d.nodes, shownNames, len(d.nodes)), fold(about.Services, shownNames, len(about.Services))
		if played.Repeats > 1 {
			d.Seen = fmt.Sprintf("seen in %d of %d", about.Seen, max(about.Seen, played.Repeats))
		}
		d.Caused = discoveries(about.Caused, played, d.Anchor)
		for _, caused := range d.Caused {
			caused.Forced = true
		}
		all = append(all, d)
	}
	return all
}

func (d *discovery) stalls() bool { return d.Code == string(finding.DrainStalls) }
