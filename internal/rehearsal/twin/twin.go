// Package twin builds a copy of a cluster on a real control plane, and lets a rehearsal act on it.
//
// The scheduler, admission, the eviction API and the controllers of replicas and PDBs are Kubernetes' own. This package
// simulates the kubelets, and only inside Settle: so what a rehearsal sees does not depend on how fast anything is.
// It also moves the pods that are kept in bulk, which Kubernetes never sees.
package twin

import (
	"context"
	"errors"
	"net/url"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/shakedown/shakedown/internal/controlplane"
	"github.com/shakedown/shakedown/internal/controlplane/binaries"
	"github.com/shakedown/shakedown/internal/controlplane/local"
	"github.com/shakedown/shakedown/internal/rehearsal/bulk"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/reports"
)

// A Twin is for one goroutine.
type Twin struct {
	model  *model.Model
	plane  *local.Plane
	client kubernetes.Interface
	// life ends when a component of the control plane dies.
	life context.Context
	view

	// nodes need no watch, since nothing else writes them.
	nodes map[string]*corev1.Node
	// lastWritten has the API server's copy of each node with changes that are yet to be written.
	lastWritten map[string]*corev1.Node
	// unseen is true while the scheduler may not know of a change to a node.
	unseen bool
	// postponed is true while an awaitScheduler is owed.
	postponed bool
	serial    int
	// marked is the node that awaitScheduler has labelled, and that the scheduler knows of.
	marked string
	// silenceLimit bounds a hang. No finding ever rests on it.
	silenceLimit time.Duration
	// heardAt is when a watch last told of a change.
	heardAt time.Time
	// retriedAt is the count of moves at which Pending pods were last tried afresh.
	retriedAt int
	// suitedNoNode is as of that time.
	suitedNoNode map[pendingName]bool
	// unsuitedAt has, for a pod that suits no node, the capacity's Revision at which that was seen.
	unsuitedAt map[types.UID]int
	// unexplainedPanics are those of the scheduler that no pod accounts for.
	unexplainedPanics []string

	unmodelled map[*model.Workload][]string
	// refused says, by Kind/name, why the API server would not take an object that belongs to no workload.
	refused map[string]string
	// uncontrolled groups have no controller that can be waited for.
	uncontrolled map[*model.Group]bool
	// notAdmitted has the API server's words, for each group that lacks a pod because admission refuses it.
	notAdmitted map[*model.Group]string
	// failing counts the pods of each group that do not become Ready.
	failing map[*model.Group]int
	// bypassed webhooks hold no pod back.
	bypassed map[*model.Webhook]bool
	// earlyNotes are on what operators did while the twin was built.
	earlyNotes []reports.OperatorNote
	// staticPods are those that each node had when the twin was built.
	staticPods map[string][]*corev1.Pod
	// saved is the twin as it was built.
	saved checkpoint
}

// Options say what a twin runs on.
type Options struct {
	Programs binaries.Set
	Settings controlplane.Settings
	// Bulk says which workloads may be kept out of the API server.
	Bulk bulk.Scope
	// Logs is a folder for the components' logs.
	Logs string
	// Progress is told how many of the pods are in place.
	Progress func(done, total int)
}

// Build returns a twin that is steady, and that has been compared with its model.
func Build(ctx context.Context, source *model.Model, options Options) (*Twin, error) {
	plane, err := local.Start(ctx, options.Programs, options.Settings, options.Logs)
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancelCause(plane.Life())
	t := newTwin(life, source)
	t.plane, t.client = plane, plane.Client
	if err := t.build(ctx, end, options); err != nil {
		return nil, errors.Join(t.RootCause(err), plane.Close())
	}
	return t, nil
}

func newTwin(life context.Context, source *model.Model) *Twin {
	return &Twin{
		model:        source,
		life:         life,
		view:         newView(source),
		silenceLimit: silenceLimitOf(source),
		nodes:        map[string]*corev1.Node{},
		lastWritten:  map[string]*corev1.Node{},
		unmodelled:   map[*model.Workload][]string{},
		suitedNoNode: map[pendingName]bool{},
		unsuitedAt:   map[types.UID]int{},
		staticPods:   map[string][]*corev1.Pod{},
		refused:      map[string]string{},
		uncontrolled: map[*model.Group]bool{},
		notAdmitted:  map[*model.Group]string{},
		failing:      map[*model.Group]int{},
		bypassed:     map[*model.Webhook]bool{},
	}
}

// The controllers start last, and so find nothing to correct.
func (t *Twin) build(ctx context.Context, end func(error), options Options) error {
	if err := t.superviseScheduler(end); err != nil {
		return err
	}
	if err := t.load(ctx, options); err != nil {
		return err
	}
	if err := t.watch(ctx); err != nil {
		return err
	}
	if err := t.plane.StartControllers(ctx); err != nil {
		return err
	}
	if err := t.verify(ctx); err != nil {
		return err
	}
	if err := t.probeBulk(ctx); err != nil {
		return err
	}
	for _, pod := range t.pods {
		if t.GroupOf(pod).Workload.Kind == reports.Static {
			t.staticPods[pod.Spec.NodeName] = append(t.staticPods[pod.Spec.NodeName], pod)
		}
	}
	t.saveCheckpoint()
	return nil
}

// Version is the API server's.
func (t *Twin) Version() string { return t.plane.Version }

// Kubeconfig is the path of one for the twin.
func (t *Twin) Kubeconfig() string { return t.plane.ForControllers.Kubeconfig() }

// Unmodelled reports whether the twin cannot be trusted for a workload.
func (t *Twin) Unmodelled(workload *model.Workload) bool {
	return len(workload.Unmodelled)+len(t.unmodelled[workload]) > 0
}

func (t *Twin) markUnmodelled(workload *model.Workload, reason string) {
	t.unmodelled[workload] = append(t.unmodelled[workload], reason)
	t.recordUnmodelled(workload, reason)
}

// RootCause returns a component's death in place of an error that followed from it.
func (t *Twin) RootCause(err error) error {
	if _, unanswered := errors.AsType[*url.Error](err); unanswered {
		select {
		case <-t.life.Done():
		case <-time.After(time.Second): // a connection breaks a moment before its process is reaped
		}
	}
	if death := context.Cause(t.life); err != nil && death != nil {
		return death
	}
	return err
}

// Close removes the twin.
func (t *Twin) Close() error { return t.plane.Close() }

// inParallel keeps the API server busy without queueing in it.
func inParallel[T any](ctx context.Context, items []T, do func(ctx context.Context, i int, item T) error) error {
	const requests = 16
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requests)
	for i, item := range items {
		group.Go(func() error { return do(ctx, i, item) })
	}
	return group.Wait()
}

// eachPod is inParallel, but for the pods in bulk, since a change to one of those is a change to the view.
func (t *Twin) eachPod(ctx context.Context, pods []*corev1.Pod, do func(ctx context.Context, i int, pod *corev1.Pod) error) error {
	var inAPIServer []int
	for i, pod := range pods {
		if t.bulkOf(pod) == nil {
			inAPIServer = append(inAPIServer, i)
		} else if err := do(ctx, i, pod); err != nil {
			return err
		}
	}
	return inParallel(ctx, inAPIServer, func(ctx context.Context, _, i int) error { return do(ctx, i, pods[i]) })
}
