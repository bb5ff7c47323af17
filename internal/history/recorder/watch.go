package recorder

import (
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/shakedown/shakedown/reports"
)

// A source is one kind of object to record.
type source struct {
	client   cache.Getter
	resource string
	// An empty namespace or name means all.
	namespace, name string
	describe        describer
	// present holds the objects as last seen, to tell which went during a gap.
	// It is nil for a kind whose changes alone are recorded.
	present map[types.UID]runtime.Object
	// lastSeen is the last time at which the watch was known to work.
	lastSeen reports.Seconds
}

func sources(client kubernetes.Interface, scope Scope) []*source {
	core, whole := client.CoreV1().RESTClient(), scope.Namespace == ""
	states := func(s source) *source {
		s.present = map[types.UID]runtime.Object{}
		return &s
	}
	all := []*source{states(source{client: core, resource: "pods", namespace: scope.Namespace, describe: podDescriber()})}
	if whole {
		scope.Nodes = []string{""}
	}
	for _, node := range scope.Nodes {
		all = append(all,
			states(source{client: core, resource: "nodes", name: node, describe: nodeDescriber()}),
			&source{
				client: client.CoordinationV1().RESTClient(), resource: "leases", namespace: corev1.NamespaceNodeLease, name: node,
				describe: describing(describeLease),
			})
	}
	if whole || scope.Volumes {
		all = append(all, states(source{client: core, resource: "persistentvolumes", describe: volumeDescriber(scope.Namespace)}))
	}
	return append(all,
		states(source{client: client.PolicyV1().RESTClient(), resource: "poddisruptionbudgets", namespace: scope.Namespace, describe: describing(describePDB)}),
		&source{client: core, resource: "events", namespace: scope.Namespace, describe: describing(describeEvent)})
}

func (s *source) listWatch() *cache.ListWatch {
	selector := fields.Everything()
	if s.name != "" {
		selector = fields.OneTermEqualSelector(metav1.ObjectNameField, s.name)
	}
	return cache.NewListWatchFromClient(s.client, s.resource, s.namespace, selector)
}

func (s *source) gap() reports.Entry {
	return reports.Entry{Gap: &reports.Gap{Since: s.lastSeen, Cause: "the watch on " + s.resource + " could not resume"}}
}

func uidOf(object runtime.Object) types.UID {
	uid, _ := meta.NewAccessor().UID(object) // all that we watch have one
	return uid
}

func (r *Recorder) record(source *source, object runtime.Object, deleted bool) {
	if deleted {
		delete(source.present, uidOf(object))
	} else if source.present != nil {
		source.present[uidOf(object)] = object
	}
	if entry, ok := source.describe(object, deleted); ok {
		r.Add(entry)
	}
}

// list records the present state and returns the version to watch from.
func (r *Recorder) list(ctx context.Context, source *source) (string, error) {
	var options metav1.ListOptions
	if source.present == nil {
		options.Limit = 1
	}
	list, err := source.listWatch().ListWithContext(ctx, options)
	if err != nil {
		return "", err
	}
	if source.present != nil {
		listed, err := meta.ExtractList(list)
		if err != nil {
			return "", err
		}
		gone := maps.Clone(source.present)
		for _, object := range listed {
			delete(gone, uidOf(object))
		}
		for _, object := range gone {
			r.record(source, object, true)
		}
		for _, object := range listed {
			r.record(source, object, false)
		}
	}
	return meta.NewAccessor().ResourceVersion(list)
}

// relist is list, inside a gap.
func (r *Recorder) relist(ctx context.Context, source *source) (string, error) {
	r.Add(source.gap())
	version, err := r.list(ctx, source)
	if err == nil {
		r.Add(source.gap())
	}
	return version, err
}

// follow records changes until ctx ends. A watch that resumes misses nothing;
// one that has to start over leaves a gap.
func (r *Recorder) follow(ctx context.Context, source *source, version string) {
	for r.watch(ctx, source, version); ctx.Err() == nil; r.watch(ctx, source, version) {
		if wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
			var err error
			version, err = r.relist(ctx, source)
			return err == nil, nil
		}) != nil {
			return
		}
	}
}

// watch returns once it cannot go on.
func (r *Recorder) watch(ctx context.Context, source *source, version string) {
	source.lastSeen = r.Now()
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, version, source.listWatch())
	if err != nil {
		return
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		if event.Type == watch.Error {
			return
		}
		r.record(source, event.Object, event.Type == watch.Deleted)
		source.lastSeen = r.Now()
	}
}
