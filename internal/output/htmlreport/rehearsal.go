package htmlreport

import "github.com/shakedown/shakedown/reports"

type rehearsal struct {
	// Unfinished is true unless every step is known to have been played.
	Unfinished bool
	Sequence   sequence
	Findings   []*discovery
	Recoveries folded[recovery]
}

func newRehearsal(report reports.Report) *rehearsal {
	played := *report.Rehearsal
	r := &rehearsal{
		Unfinished: played.Repeats == 0 || len(played.Steps) == 0 || report.Interrupted || len(report.Problems) > 0,
		Findings:   discoveries(report.Findings, played, "finding"),
		Recoveries: recoveryTable(played.Recoveries),
	}
	for i, each := range r.Findings {
		each.Open = i < maxOpen && (each.Badge.Tone <= doubtful || len(r.Findings) <= maxOpen)
	}
	r.Sequence = newSequence(report, r.Findings, r.Unfinished)
	return r
}

func (r *rehearsal) leads() folded[lead] {
	var leads []lead
	for _, each := range r.Findings {
		leads = append(leads, lead{each.Anchor, each.Badge.Tone, each.Code + " " + each.Object, each.Fix})
	}
	return gravest(leads)
}

func (r *rehearsal) choices() []choice {
	var badges []badge
	for _, each := range r.Findings {
		badges = append(badges, each.Badge)
	}
	return choicesAmong(badges)
}
