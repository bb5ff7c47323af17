package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/output/prose"
	"github.com/shakedown/shakedown/reports"
)

// notChecked is what a go says nothing of.
const notChecked = "removed APIs, add-ons, etcd, the node OS, image pulls, volume attachment"

// stepsBesideVerdict is how many fit there. A longer order also gets a list of its own.
const stepsBesideVerdict = 12

func (b *View) describeRehearsal(report reports.Report) {
	r, counts := *report.Rehearsal, count(report.Findings)
	b.Title = "Rehearsal"
	b.Word, b.Subject, b.Tally = goOrNot(report.Verdict), played(r), counts.tally(r.FailOn)
	switch {
	case report.Interrupted:
		b.Tally += "; interrupted"
	case len(r.Steps) == 0:
		b.Tally += "; nothing was played"
	case r.Repeats == 0:
		b.Tally += "; not played to its end"
	}
	b.adviseOnRehearsal(report, counts)

	const unrecorded = "not recorded"
	b.state("Snapshot taken", cmp.Or(instant(r.Snapshot.TakenAt), unrecorded))
	b.state("Snapshot SHA-256", cmp.Or(r.Snapshot.SHA256, unrecorded))
	b.stateOrder(r)
	b.state("Not checked", notChecked)
	b.state("Twin", report.Cluster.Version)
	if r.Strategy != "" {
		b.state("Strategy", fmt.Sprintf("%s, %d at a time", r.Strategy, r.Parallel))
	}
	b.state("Played to its end", prose.Counted(r.Repeats, "time"))
	b.state("Changes made", "none: a rehearsal never writes to the cluster")

	b.warn("Waivers", waivers(report.Findings))
	b.warn("Waivers that did not apply", r.WaiverNotes)
	b.list("Assumptions and notes", r.Notes)
	b.list("How the snapshot was brought to rest", r.Adjustments)
}

func (b *View) adviseOnRehearsal(report reports.Report, counts severities) {
	risks := the(counts.risks, "risk")
	b.advise(counts.blockers > 0, "Do not go ahead. Apply the fix for "+the(counts.blockers, "blocker")+" below, and rehearse again on a new snapshot.", "")
	b.advise(counts.unknowns > 0, "The twin could not model everything. Check "+the(counts.unknowns, "unknown")+" below by hand, and then add a waiver.", "")
	if report.Rehearsal.FailOn == finding.Risk {
		b.advise(counts.risks > 0, "Mend or waive "+risks+" below: with --fail-on risk, a risk rules out a go.", "")
	} else {
		b.advise(counts.risks > 0, "Weigh "+risks+" below. A risk does not rule out a go.", "")
	}
	nodes := chosenNodes(report)
	b.advise(report.Verdict == reports.Pass && nodes != "", "This is a verdict on the nodes of "+nodes+", and says nothing of the others.", "")
	b.advise(report.Verdict == reports.Pass, "Nothing that was rehearsed rules out a go. See to what was not checked, and to what has changed since the snapshot.", "")
	b.advise(len(b.Advice) == 0, "Nothing was played to its end, so this is no go. Rehearse again.", "")
}

func (b *View) stateOrder(r reports.Rehearsal) {
	name, order := "Node order", strings.Join(r.Steps, ", ")
	if r.Drill == "zone-loss" {
		name = "Zone order"
	}
	if len(r.Steps) > stepsBesideVerdict {
		b.list(name, []string{order})
		order = prose.First(stepsBesideVerdict, r.Steps) + " that are listed below"
	}
	b.state(name, order)
}

func goOrNot(verdict reports.Verdict) string {
	switch verdict {
	case reports.Pass:
		return "GO"
	case reports.Fail:
		return "NO-GO"
	default:
		return Word(reports.Inconclusive)
	}
}

func played(r reports.Rehearsal) string {
	versions := cmp.Or(r.From, "an unknown version") + " to " + r.To
	if r.From == r.To {
		versions = "no version changes"
		if r.To != "" {
			versions += " (" + r.To + ")"
		}
	}
	return fmt.Sprintf("%s, %s, on a twin of %s and %s", r.Drill, versions, prose.Counted(r.Nodes, "node"), prose.Counted(r.Pods, "pod"))
}

func (s severities) tally(failOn string) string {
	text := prose.Counted(s.blockers, "blocker") + ", " + prose.Counted(s.risks, "risk")
	if failOn == finding.Risk {
		text += " (--fail-on risk)"
	}
	text += ", " + prose.Counted(s.unknowns, "unknown")
	if s.waived > 0 {
		text += fmt.Sprintf(", %d waived", s.waived)
	}
	return text
}

func waivers(findings []reports.Finding) (items []string) {
	for _, each := range findings {
		about := Particulars(each)
		if about.Waiver != nil {
			items = append(items, fmt.Sprintf("%s %s, through %s: %s", each.Code, each.Object, about.Waiver.Expires, about.Waiver.Reason))
		}
		items = append(items, waivers(about.Caused)...)
	}
	return items
}
