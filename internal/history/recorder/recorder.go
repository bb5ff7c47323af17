// Package recorder writes what happens in a cluster into one history, on one monotonic clock.
package recorder

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/shakedown/shakedown/reports"
)

const (
	pulse = 100 * time.Millisecond
	// MaxLag is how late the recorder is trusted to see a change. A longer stall is recorded as a gap.
	MaxLag = time.Second
)

// A Recorder records one spec.
type Recorder struct {
	spec    string
	started time.Time
	sources []*source

	life                context.Context
	stop, stopFollowing context.CancelFunc
	pulsing, following  sync.WaitGroup

	mutex   sync.Mutex
	history reports.History
	awake   reports.Seconds
	changed chan struct{}
}

// A Scope is the part of a shared cluster that belongs to a spec. Its zero value is the whole cluster.
type Scope struct {
	Namespace string
	Nodes     []string
	// Volumes is true if those of the namespace's claims are wanted. They cannot be listed apart from the rest.
	Volumes bool
}

// Start records the present state of the scope, then every change until Stop.
func Start(ctx context.Context, client kubernetes.Interface, spec string, scope Scope) (*Recorder, error) {
	ctx, stop := context.WithCancel(ctx)
	r := &Recorder{spec: spec, started: time.Now(), life: ctx, stop: stop, sources: sources(client, scope), changed: make(chan struct{})}
	r.pulsing.Go(func() { r.keepPulse(ctx) })
	if err := r.followAll(r.list); err != nil {
		r.Stop()
		return nil, err
	}
	return r, nil
}

// CatchUp starts every watch over, and returns once the present state is recorded. It leaves a gap.
// No watch can resume on a restarted API server, and this does not wait for each to find that out.
func (r *Recorder) CatchUp() error {
	r.stopFollowing()
	r.following.Wait()
	return r.followAll(r.relist)
}

func (r *Recorder) followAll(list func(context.Context, *source) (string, error)) error {
	var ctx context.Context
	ctx, r.stopFollowing = context.WithCancel(r.life)
	for _, source := range r.sources {
		version, err := list(ctx, source)
		if err != nil {
			return fmt.Errorf("listing %s: %w", source.resource, err)
		}
		r.following.Go(func() { r.follow(ctx, source, version) })
	}
	return nil
}

// Stop ends the recording.
func (r *Recorder) Stop() {
	r.stop()
	r.pulsing.Wait()
	r.following.Wait()
}

// StartedAt is the time that entries count from.
func (r *Recorder) StartedAt() time.Time { return r.started }

// Now is the time on the history's clock.
func (r *Recorder) Now() reports.Seconds { return reports.SecondsOf(time.Since(r.started)) }

// Add stamps an entry and appends it.
func (r *Recorder) Add(entry reports.Entry) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.noteStall()
	r.append(entry)
}

// History returns what has been recorded so far, and a channel that closes when there is more.
func (r *Recorder) History() (reports.History, <-chan struct{}) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.noteStall()
	return slices.Clip(r.history), r.changed
}

// Forget drops the oldest count entries, but for the last of each pod and node that is still there.
// It returns how many it kept.
func (r *Recorder) Forget(count int) int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var kept reports.History
	later := map[string]bool{}
	for _, entry := range slices.Backward(r.history[:count]) {
		object, deleted := "", true
		if pod := entry.Pod; pod != nil {
			object, deleted = string(pod.UID), pod.Deleted
		} else if node := entry.Node; node != nil {
			object, deleted = node.Name, node.Deleted
			// With the leases gone, it would pass for the latest heartbeat.
			entry.Node = new(*node)
			entry.Node.Heartbeat = false
		}
		if !deleted && !later[object] {
			kept = append(kept, entry)
		}
		later[object] = true
	}
	slices.Reverse(kept)
	r.history = slices.Concat(kept, r.history[count:])
	return len(kept)
}

func (r *Recorder) append(entry reports.Entry) {
	entry.Spec, entry.At = r.spec, r.Now()
	r.history = append(r.history, entry)
	close(r.changed)
	r.changed = make(chan struct{})
}

// noteStall keeps a starved or suspended recorder from blaming the cluster for its own lateness.
func (r *Recorder) noteStall() {
	now := r.Now()
	if (now - r.awake).Duration() > MaxLag {
		r.append(reports.Entry{Gap: &reports.Gap{Since: r.awake, Cause: "the recorder got no CPU time"}})
	}
	r.awake = now
}

func (r *Recorder) keepPulse(ctx context.Context) {
	ticker := time.NewTicker(pulse)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			r.History()
		}
	}
}
