// Package page writes report.html: one file that fetches nothing, and reads with scripts off.
package page

import (
	"io"

	"github.com/shakedown/shakedown/internal/brief"
	"github.com/shakedown/shakedown/internal/compare"
	"github.com/shakedown/shakedown/reports"
)

// Report writes the page of a run or a rehearsal. The history is history.jsonl, or nil if there is none.
// One that cannot be read is no error: the page says so, and has the verdict all the same.
func Report(w io.Writer, about brief.Brief, report reports.Report, history io.Reader) error {
	d := document{Brief: about, Tone: toneOf(about.Verdict)}
	if report.Rehearsal != nil {
		d.Rehearsal = newRehearsal(report)
		d.Choices = d.Rehearsal.choices()
	} else {
		d.Run = newRun(report, readArchive(history, report.Specs))
		d.Choices = d.Run.choices()
	}
	if d.Tone == good && len(report.Leftovers) > 0 {
		d.Tone = caution
	}
	return d.write(w)
}

// Comparison writes the page of a comparison.
func Comparison(w io.Writer, about brief.Brief, comparison compare.Comparison) error {
	d := document{Brief: about, Tone: toneOf(about.Verdict), Difference: newDifference(comparison)}
	d.Choices = d.Difference.choices()
	if d.Tone == good && comparison.After.Verdict != reports.Pass {
		d.Tone = caution
	}
	return d.write(w)
}
