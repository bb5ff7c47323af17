package htmlreport

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shakedown/shakedown/internal/output/view"
	"github.com/shakedown/shakedown/reports"
)

// A tone is a colour and a sign. It prints as its CSS class.
type tone int

// The tones, from the most severe.
const (
	bad tone = iota
	inconclusive
	caution
	neutral
	good
)

func (t tone) String() string {
	return [...]string{"bad", "inconclusive", "caution", "neutral", "good"}[t]
}

func toneOf(verdict reports.Verdict) tone {
	switch verdict {
	case reports.Pass:
		return good
	case reports.Fail:
		return bad
	case reports.Skipped:
		return neutral
	default:
		return inconclusive
	}
}

// A badge says how something came out.
type badge struct {
	Word string
	Tone tone
}

func verdictBadge(verdict reports.Verdict) badge { return badge{view.Word(verdict), toneOf(verdict)} }

// Status is what the filter knows it by: the first word, so that all that is waived goes together.
func (b badge) Status() string {
	first, _, _ := strings.Cut(strings.ToLower(b.Word), " ")
	return first
}

// A choice is a button of the filter.
type choice struct {
	Status string
	Tone   tone
	// Count is of the specs, findings or changes.
	Count, SLOs int
}

func choicesAmong(badges []badge) (choices []choice) {
	places := map[string]int{}
	for _, each := range badges {
		status := each.Status()
		if _, known := places[status]; !known {
			places[status] = len(choices)
			choices = append(choices, choice{Status: status, Tone: each.Tone})
		}
		choices[places[status]].Count++
	}
	slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Compare(a.Tone, b.Tone) })
	return choices
}
