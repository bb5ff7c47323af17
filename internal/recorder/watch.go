package recorder

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/shakedown/shakedown/reports"
)

// A source is one kind of object to record.
type source struct {
	client    cache.Getter
	resource  string
	namespace string
	// describe returns false for a change that is not worth an entry.
	describe func(object runtime.Object, deleted bool) (reports.Entry, bool)
	// changesOnly leaves out the objects that were there before.
	changesOnly bool
}

func (s source) listWatch() *cache.ListWatch {
	return cache.NewListWatchFromClient(s.client, s.resource, s.namespace, fields.Everything())
}

func (r *Recorder) record(source source, object runtime.Object, deleted bool) {
	if entry, ok := source.describe(object, deleted); ok {
		r.Add(entry)
	}
}

// list records the present state and returns the version to watch from.
func (r *Recorder) list(ctx context.Context, source source) (string, error) {
	var options metav1.ListOptions
	if source.changesOnly {
		options.Limit = 1
	}
	list, err := source.listWatch().ListWithContext(ctx, options)
	if err != nil {
		return "", err
	}
	if !source.changesOnly {
		if err := meta.EachListItem(list, func(object runtime.Object) error {
			r.record(source, object, false)
			return nil
		}); err != nil {
			return "", err
		}
	}
	return meta.NewAccessor().ResourceVersion(list)
}

// follow records changes until ctx ends. A watch that resumes misses nothing;
// one that has to start over leaves a gap.
func (r *Recorder) follow(ctx context.Context, source source, version string) {
	for {
		lastSeen := r.watch(ctx, source, version)
		if ctx.Err() != nil {
			return
		}
		gap := reports.Entry{Gap: &reports.Gap{Since: lastSeen, Cause: "the watch on " + source.resource + " could not resume"}}
		err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
			r.Add(gap)
			var err error
			version, err = r.list(ctx, source)
			return err == nil, nil
		})
		if err != nil {
			return
		}
		r.Add(gap)
	}
}

// watch returns, once it cannot go on, the last time at which it was known to work.
func (r *Recorder) watch(ctx context.Context, source source, version string) reports.Seconds {
	lastSeen := r.Now()
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, version, source.listWatch())
	if err != nil {
		return lastSeen
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		if event.Type == watch.Error {
			break
		}
		r.record(source, event.Object, event.Type == watch.Deleted)
		lastSeen = r.Now()
	}
	return lastSeen
}
