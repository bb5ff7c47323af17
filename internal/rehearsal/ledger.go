package rehearsal

import (
	"slices"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/reports"
)

// An entry is a finding in the making.
type entry struct {
	code            finding.Code
	object          string
	message, fix    string
	nodes, services []string
	seen            int
	// caused is what forcing past a stall did.
	caused ledger
}

// A ledger has one entry for each code and object, in the order of their first happening.
type ledger struct {
	entries []*entry
	byKey   map[ledgerKey]*entry
}

type ledgerKey struct {
	code   finding.Code
	object string
}

// add keeps the words of the first happening, and gathers the nodes of all.
func (l *ledger) add(happening entry) *entry {
	key := ledgerKey{happening.code, happening.object}
	kept := l.byKey[key]
	if kept == nil {
		kept = &entry{code: happening.code, object: happening.object, message: happening.message, fix: happening.fix, nodes: []string{}}
		if l.byKey == nil {
			l.byKey = map[ledgerKey]*entry{}
		}
		l.entries, l.byKey[key] = append(l.entries, kept), kept
	}
	kept.nodes, kept.services = union(kept.nodes, happening.nodes), union(kept.services, happening.services)
	return kept
}

func union(these, those []string) []string {
	for _, name := range those {
		if name != "" && !slices.Contains(these, name) {
			these = append(these, name)
		}
	}
	return these
}

// merge counts in one more repeat.
func (l *ledger) merge(repeat ledger) {
	for _, happening := range repeat.entries {
		kept := l.add(*happening)
		kept.seen++
		kept.caused.merge(happening.caused)
	}
}

func (l *ledger) findings() []reports.Finding {
	findings := []reports.Finding{}
	for _, e := range l.entries {
		first := ""
		if len(e.nodes) > 0 {
			first = e.nodes[0]
		}
		findings = append(findings, reports.Finding{
			Code: string(e.code), Severity: e.code.Severity(), Object: e.object, Node: first, Message: e.message, Fix: e.fix,
			Particulars: &reports.Particulars{Nodes: e.nodes, Services: e.services, Seen: e.seen, Caused: e.caused.findings()},
		})
	}
	return findings
}
