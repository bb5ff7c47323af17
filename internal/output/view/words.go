package view

import (
	"strings"
	"time"
	"unicode"

	"github.com/shakedown/shakedown/internal/output/prose"
	"github.com/shakedown/shakedown/reports"
)

// Plain replaces the characters that could drive a terminal, or make text read in another order.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Word is a verdict as it is shown. One that we do not know is no pass.
func Word(verdict reports.Verdict) string {
	switch verdict {
	case reports.Pass:
		return "PASS"
	case reports.Fail:
		return "FAIL"
	case reports.Skipped:
		return "SKIP"
	default:
		return "INCONCLUSIVE"
	}
}

// the is prose.Counted for a sentence, where "the 1 risk" would read badly.
func the(number int, noun string) string {
	if number == 1 {
		return "the " + noun
	}
	return "the " + prose.Counted(number, noun)
}

// instant is empty for the zero time.
func instant(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format(time.DateTime) + " UTC"
}

func (v *View) advise(applies bool, text, command string) {
	if applies {
		v.Advice = append(v.Advice, Advice{text, command})
	}
}

func (v *View) addFact(name, value string) {
	if value != "" {
		v.Facts = append(v.Facts, Fact{name, value})
	}
}

func (v *View) list(title string, items []string) {
	if len(items) > 0 {
		v.Lists = append(v.Lists, List{Title: title, Items: items})
	}
}

func (v *View) warn(title string, items []string) {
	if len(items) > 0 {
		v.Lists = append(v.Lists, List{Title: title, Items: items, Important: true})
	}
}
