// Package journal keeps every change made outside a spec's namespace, from before it is made
// until it has been undone. What a Keeper holds is data, which another process can undo.
package journal

import (
	"context"
	"errors"
	"slices"
)

// An Entry is a change and the fault that it belongs to.
type Entry struct {
	Fault  string `json:"what"`
	Change Change `json:"change"`
}

// A Keeper holds entries where they outlive this process.
type Keeper interface {
	// Keep returns once the entries are safe. After an error, their changes must not be made.
	Keep(ctx context.Context, entries ...*Entry) error
	Drop(entries ...*Entry)
}

// A Journal lists the changes that may be in force. Its zero value is empty, and is kept in memory alone.
type Journal struct {
	Keeper  Keeper
	entries []*Entry
}

// Write adds changes that are about to be made.
func (j *Journal) Write(ctx context.Context, fault string, changes ...Change) ([]*Entry, error) {
	entries := make([]*Entry, len(changes))
	for i, change := range changes {
		if j.Keeper != nil && change.Undo != nil {
			return nil, errors.New("its undoing is code, which cannot outlive this process")
		}
		entries[i] = &Entry{fault, change}
	}
	if j.Keeper != nil {
		if err := j.Keeper.Keep(ctx, entries...); err != nil {
			return nil, err
		}
	}
	j.entries = append(j.entries, entries...)
	return entries, nil
}

// Remove removes entries that were undone, or certainly never made.
func (j *Journal) Remove(entries ...*Entry) {
	j.entries = slices.DeleteFunc(j.entries, func(entry *Entry) bool { return slices.Contains(entries, entry) })
	if j.Keeper != nil {
		j.Keeper.Drop(entries...)
	}
}

// Pending returns the entries in the order in which to undo them: the newest first.
func (j *Journal) Pending() []*Entry {
	pending := slices.Clone(j.entries)
	slices.Reverse(pending)
	return pending
}
