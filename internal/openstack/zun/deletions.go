package zun

import (
	"cmp"
	"time"
)

// Deletions paces the requests to delete capsules. It is for one goroutine at a time.
type Deletions struct {
	// AgainAfter is the time between two requests for one capsule. Zun shows no sign of a delete under way.
	AgainAfter time.Duration
	// AttachLimit is how long a capsule is spared while its volumes may be attaching.
	// Deleted then, it vanishes and leaves them attached to nothing.
	AttachLimit time.Duration

	known map[string]deletion
}

type deletion struct{ wanted, asked time.Time }

// Due takes all the capsules that should go, and returns those to ask for now.
func (d *Deletions) Due(unwanted []Capsule) (due []Capsule) {
	known := make(map[string]deletion, len(unwanted))
	for _, capsule := range unwanted {
		state := cmp.Or(d.known[capsule.UUID], deletion{wanted: time.Now()})
		attaching := capsule.Status == Creating && capsule.Owner.Volumes != "" && time.Since(state.wanted) < d.AttachLimit
		if !attaching && time.Since(state.asked) > d.AgainAfter {
			state.asked, due = time.Now(), append(due, capsule)
		}
		known[capsule.UUID] = state
	}
	d.known = known
	return due
}
