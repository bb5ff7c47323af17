package finding

import (
	"slices"

	"github.com/shakedown/shakedown/reports"
)

// A Draft is a finding that may yet gather more nodes, and more repeats.
type Draft struct {
	Code            Code
	Object          string
	Message, Fix    string
	Nodes, Services []string
	// Caused is what followed from forcing a blocked drain.
	Caused Set

	seen int
}

// A Set has one finding for each code and object, in the order in which they first happened.
type Set struct {
	drafts []*Draft
	byKey  map[key]*Draft
}

type key struct {
	code   Code
	object string
}

// Add keeps the words of the first occurrence, and gathers the nodes of all. It returns what the set holds.
func (s *Set) Add(occurrence Draft) *Draft {
	k := key{occurrence.Code, occurrence.Object}
	kept := s.byKey[k]
	if kept == nil {
		kept = &Draft{Code: occurrence.Code, Object: occurrence.Object, Message: occurrence.Message, Fix: occurrence.Fix, Nodes: []string{}}
		if s.byKey == nil {
			s.byKey = map[key]*Draft{}
		}
		s.drafts, s.byKey[k] = append(s.drafts, kept), kept
	}
	kept.Nodes = Union(kept.Nodes, occurrence.Nodes...)
	kept.Services = Union(kept.Services, occurrence.Services...)
	return kept
}

// Merge counts in the findings of one more repeat.
func (s *Set) Merge(repeat Set) {
	for _, occurrence := range repeat.drafts {
		kept := s.Add(*occurrence)
		kept.seen++
		kept.Caused.Merge(occurrence.Caused)
	}
}

// Findings returns them as a report stores them.
func (s *Set) Findings() []reports.Finding {
	findings := []reports.Finding{}
	for _, d := range s.drafts {
		first := ""
		if len(d.Nodes) > 0 {
			first = d.Nodes[0]
		}
		findings = append(findings, reports.Finding{
			Code:        string(d.Code),
			Severity:    d.Code.Severity(),
			Object:      d.Object,
			Node:        first,
			Message:     d.Message,
			Fix:         d.Fix,
			Particulars: &reports.Particulars{Nodes: d.Nodes, Services: d.Services, Seen: d.seen, Caused: d.Caused.Findings()},
		})
	}
	return findings
}

// Union appends the names that the list lacks, but for an empty one.
func Union(list []string, names ...string) []string {
	for _, name := range names {
		if name != "" && !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}
