// Package bystander watches other people's pods on the nodes that a run touches.
package bystander

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/reports"
)

// Stopped is the prefix of the error that a Watch reports. A description of the harm follows it.
const Stopped = "stopped for a bystander: "

const checked = "that none lost readiness, restarted or was evicted, unless its owner was stopping it"

// A Watch reports the first harm to a bystander.
type Watch struct {
	client kubernetes.Interface
	life   context.Context
	// exempt is true of the run's own pods, and of those that it is allowed to disrupt.
	exempt func(*corev1.Pod) bool
	alarm  func(error)

	mutex sync.Mutex
	nodes sets.Set[string]
	seen  sets.Set[types.UID]
	harm  string
}

// NewWatch returns a watch that lasts as long as life, and has no nodes yet.
func NewWatch(life context.Context, client kubernetes.Interface, exempt func(*corev1.Pod) bool, alarm func(error)) *Watch {
	return &Watch{client: client, life: life, exempt: exempt, alarm: alarm, nodes: sets.New[string](), seen: sets.New[types.UID]()}
}

// Add returns once the node's pods are watched. It is for one goroutine at a time.
func (w *Watch) Add(ctx context.Context, node string) error {
	if w.nodes.Has(node) {
		return nil
	}
	observe := func(before, after any) { // as the informer hands them over
		earlier, _ := before.(*corev1.Pod)
		if pod, known := after.(*corev1.Pod); known {
			w.observe(earlier, pod)
		}
	}
	onNode := fields.OneTermEqualSelector("spec.nodeName", node)
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(w.client.CoreV1().RESTClient(), "pods", corev1.NamespaceAll, onNode),
		ObjectType:    &corev1.Pod{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: func(pod any) { observe(nil, pod) }, UpdateFunc: observe},
	})
	go informer.RunWithContext(w.life)
	if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		return fmt.Errorf("watching the pods on %s: %w", node, context.Cause(ctx))
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.nodes.Insert(node)
	return nil
}

// Report says what has been watched so far.
func (w *Watch) Report() reports.Bystanders {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return reports.Bystanders{Nodes: sets.List(w.nodes), Pods: len(w.seen), Checked: checked, Harm: w.harm}
}

func (w *Watch) observe(before, after *corev1.Pod) {
	if w.exempt(after) {
		return
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.seen.Insert(after.UID)
	if what := harm(before, after); what != "" && w.harm == "" {
		w.harm = fmt.Sprintf("%s/%s on %s %s", after.Namespace, after.Name, after.Spec.NodeName, what)
		w.alarm(errors.New(Stopped + w.harm))
	}
}

// harm describes what happened to a pod that was Ready, or is empty. A rollout, scaling or the end of a Job is no harm.
func harm(before, after *corev1.Pod) string {
	switch {
	case before == nil || before.UID != after.UID || !objects.PodReady(before) || before.DeletionTimestamp != nil:
		return ""
	case evicted(after):
		return "was evicted"
	case after.DeletionTimestamp != nil || after.Spec.RestartPolicy != corev1.RestartPolicyAlways:
		return ""
	case !objects.PodReady(after):
		return "lost readiness"
	case objects.Restarts(after) > objects.Restarts(before):
		return "restarted"
	default:
		return ""
	}
}

// evicted is true where a taint or a lack of resources did it, which could be our doing. We never drain or preempt them.
func evicted(pod *corev1.Pod) bool {
	return pod.Status.Reason == "Evicted" || slices.Contains([]string{objects.ByTaint, corev1.PodReasonTerminationByKubelet}, objects.Disruption(pod))
}
