// Package recorder writes what happens in a cluster into one history, on one monotonic clock.
package recorder

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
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
	stop    context.CancelFunc
	running sync.WaitGroup

	mutex   sync.Mutex
	history reports.History
	awake   reports.Seconds
	changed chan struct{}
}

// Start records the cluster's present state, then every change until Stop.
func Start(ctx context.Context, client kubernetes.Interface, spec string) (*Recorder, error) {
	ctx, stop := context.WithCancel(ctx)
	r := &Recorder{spec: spec, started: time.Now(), stop: stop, changed: make(chan struct{})}
	r.running.Go(func() { r.keepPulse(ctx) })
	core := client.CoreV1().RESTClient()
	for _, source := range []source{
		{client: core, resource: "pods", describe: describePod},
		{client: core, resource: "nodes", describe: nodeDescriber()},
		{client: core, resource: "events", describe: describeEvent, changesOnly: true},
		{client: client.CoordinationV1().RESTClient(), resource: "leases", namespace: corev1.NamespaceNodeLease, describe: describeLease, changesOnly: true},
	} {
		version, err := r.list(ctx, source)
		if err != nil {
			r.Stop()
			return nil, fmt.Errorf("listing %s: %w", source.resource, err)
		}
		r.running.Go(func() { r.follow(ctx, source, version) })
	}
	return r, nil
}

// Stop ends the recording.
func (r *Recorder) Stop() {
	r.stop()
	r.running.Wait()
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
