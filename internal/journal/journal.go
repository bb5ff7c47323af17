// Package journal keeps, as data, every change made outside a spec's namespace,
// from before it is made until it has been undone.
package journal

import "slices"

// An Entry is a change and the fault that it belongs to.
type Entry struct {
	Fault  string
	Change Change
}

// A Journal lists the changes that may be in force. Its zero value is empty.
type Journal struct{ entries []*Entry }

// Write adds changes that are about to be made.
func (j *Journal) Write(fault string, changes ...Change) []*Entry {
	entries := make([]*Entry, len(changes))
	for i, change := range changes {
		entries[i] = &Entry{fault, change}
	}
	j.entries = append(j.entries, entries...)
	return entries
}

// Strike removes entries that were undone, or certainly never made.
func (j *Journal) Strike(entries ...*Entry) {
	j.entries = slices.DeleteFunc(j.entries, func(entry *Entry) bool { return slices.Contains(entries, entry) })
}

// Pending returns the entries in the order in which to undo them: the newest first.
func (j *Journal) Pending() []*Entry {
	pending := slices.Clone(j.entries)
	slices.Reverse(pending)
	return pending
}
