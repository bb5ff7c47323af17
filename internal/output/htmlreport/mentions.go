package htmlreport

import (
	"strings"
	"unicode"

	"github.com/shakedown/shakedown/reports"
)

// mentions are the words of a spec's failure, among which are the names of the pods and nodes to look at.
type mentions map[string]bool

func mentionsIn(spec reports.Spec) mentions {
	words := mentions{}
	for word := range strings.FieldsFuncSeq(spec.Reason+" "+spec.Detail, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '.'
	}) {
		words[strings.TrimSuffix(word, ".")] = true
	}
	return words
}
