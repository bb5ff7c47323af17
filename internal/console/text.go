package console

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/shakedown/shakedown/reports"
)

const (
	faint  = "2"
	red    = "1;31"
	green  = "32"
	yellow = "1;33"
)

// Plain makes text from a cluster or a user safe to print: it cannot drive the terminal.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func (c *Console) paint(colour, text string) string {
	if !c.colour {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

func (c *Console) badge(verdict reports.Verdict) string {
	switch verdict {
	case reports.Pass:
		return c.paint(green, "PASS")
	case reports.Fail:
		return c.paint(red, "FAIL")
	case reports.Skipped:
		return c.paint(faint, "SKIP")
	default:
		return c.paint(yellow, "INCONCLUSIVE")
	}
}

func (c *Console) result(spec reports.Spec) string {
	if spec.Verdict == reports.Pass {
		text := strings.Join(append([]string{fmt.Sprintf("%s (%.1fs)", spec.ID, spec.Seconds)}, spec.Notes...), "\nnote: ")
		return c.badge(spec.Verdict) + " " + Indent(Plain(text)) + "\n"
	}
	text := spec.ID + ": " + spec.Reason
	if spec.Detail != "" {
		text += "\n" + spec.Detail
	}
	if spec.Again != "" {
		text += "\nagain: " + spec.Again
	}
	return c.badge(spec.Verdict) + " " + Indent(Plain(text)) + "\n"
}

// Indent sets off every line but the first.
func Indent(text string) string { return strings.ReplaceAll(text, "\n", "\n  ") }

// oneLine is Plain for text that must not break a line or a table.
func oneLine(text string) string { return strings.Join(strings.Fields(Plain(text)), " ") }

// counted puts a number before a noun whose plural ends in s.
func counted(number int, noun string) string {
	if number != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", number, noun)
}

// capped keeps the first items, and puts in place of the others where to find them.
func capped(items []string, limit int) []string {
	if len(items) <= limit {
		return items
	}
	return append(items[:limit:limit], fmt.Sprintf("and %d more in report.json", len(items)-limit))
}
