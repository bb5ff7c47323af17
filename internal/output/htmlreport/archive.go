package htmlreport

import (
	"fmt"

	"github.com/shakedown/shakedown/reports"
)

// An archive is what is kept of a history.
type archive struct {
	recordings map[string]*recording
	// broken is why it could not be read to its end, if so, and last the spec that was then being read.
	broken error
	last   *recording
}

func readArchive(history History, specs []reports.Spec) archive {
	a := archive{recordings: map[string]*recording{}}
	for _, spec := range specs {
		a.recordings[spec.ID] = newRecording()
	}
	a.broken = history(func(entry reports.Entry) {
		if a.last = a.recordings[entry.Spec]; a.last != nil {
			a.last.observe(entry)
		}
	})
	return a
}

func (a archive) has(spec reports.Spec) bool {
	r := a.recordings[spec.ID]
	return r != nil && r.entries > 0
}

// whyIncomplete says why a spec's recording may not be the whole of it, or is empty.
func (a archive) whyIncomplete(spec reports.Spec) string {
	switch r := a.recordings[spec.ID]; {
	case spec.Entries != 0 && r.entries != spec.Entries:
		return fmt.Sprintf("The history has %d entries of this spec, and the report counts %d: it is cut short, or of another run.", r.entries, spec.Entries)
	case spec.Entries == 0 && a.broken != nil && a.last == r:
		return "The history breaks off in this spec, or right after it."
	default:
		return ""
	}
}
