package framework

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/framework/workload"
	"github.com/shakedown/shakedown/internal/existing"
	"github.com/shakedown/shakedown/internal/existing/poddefaults"
	"github.com/shakedown/shakedown/reports"
)

// An existing cluster has rules of its own. What they forbid is a skip, and never a failure.

// catchUpLimit is for admission to learn of a new PriorityClass, and for a quota to count what has just come or gone.
const catchUpLimit = 8 * time.Second

// forbidden reports whether an error is a rule's answer: RBAC's, admission's, or our own guard's.
func forbidden(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return errors.Is(err, existing.ErrRefused)
	}
	// Webhooks and policies choose their own status codes.
	return apierrors.IsForbidden(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) ||
		mentions(status, "denied the request", "denied request")
}

func mentions(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

// create gives admission the time to catch up.
func (f *Fixture) create(ctx context.Context, object ctrlclient.Object, options ...ctrlclient.CreateOption) (err error) {
	_ = wait.PollUntilContextTimeout(ctx, f.poll(), catchUpLimit, true, func(context.Context) (bool, error) {
		err = f.api().Create(ctx, object, options...)
		return f.guest == nil || !mentions(err, "exceeded quota", "status unknown for quota", "no PriorityClass"), nil
	})
	return err
}

// PodSpec returns the pod of a workload as the cluster needs it, for a spec that makes the request itself.
func (f *Fixture) PodSpec(ctx context.Context, name string, options ...workload.Option) corev1.PodSpec {
	ginkgo.GinkgoHelper()
	return f.newWorkload(ctx, f.Namespace, name, options).podSpec()
}

func (f *Fixture) newWorkload(ctx context.Context, namespace, name string, options []workload.Option) *Workload {
	ginkgo.GinkgoHelper()
	w := &Workload{f: f, namespace: namespace, definition: workload.New(name, options...)}
	if f.guest != nil {
		var ranges corev1.LimitRangeList
		f.Must(f.api().List(ctx, &ranges, ctrlclient.InNamespace(namespace)), "read the LimitRanges")
		if len(ranges.Items) > 0 {
			f.guest.limits = nil
		}
		for _, each := range ranges.Items {
			f.guest.limits = append(f.guest.limits, each.Spec.Limits...)
		}
		w.manners = new(f.loan.Manners)
		w.manners.Limits = f.guest.limits
		w.tryAdmission(ctx)
	}
	return w
}

func (w *Workload) podSpec() corev1.PodSpec {
	pod, among := w.definition.Pod.DeepCopy(), w.definition.Among
	if w.manners != nil {
		if w.manners.Apply(pod); among == nil {
			among = w.f.loan.All
		}
	}
	poddefaults.Fence(pod, among)
	return *pod
}

// tryAdmission asks in a dry run, since a controller would keep the refusal to itself.
func (w *Workload) tryAdmission(ctx context.Context) {
	ginkgo.GinkgoHelper()
	f := w.f
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: w.Name() + "-", Namespace: w.namespace, Labels: w.Labels()}, Spec: w.podSpec()}
	f.Must(f.create(ctx, pod, ctrlclient.DryRunAll), "create the pods of "+w.Name())

	if ptr.Deref(pod.Spec.PreemptionPolicy, corev1.PreemptLowerPriority) != corev1.PreemptNever {
		f.Skip("admission lets our pods preempt others, with the PriorityClass " + pod.Spec.PriorityClassName)
	}
	if asked, got := milliCPU(&corev1.Pod{Spec: w.definition.Pod}), milliCPU(pod); f.countsRoom && asked > 0 && asked != got {
		f.Skip(fmt.Sprintf("the spec counts on a pod of %dm CPU, and the namespace's rules make that %dm", asked, got))
	}
	for key, value := range pod.Spec.NodeSelector {
		imposed := labels.Set{key: value}.AsSelector()
		if _, own := w.definition.Pod.NodeSelector[key]; !own && slices.ContainsFunc(f.loan.All, func(node string) bool {
			return !imposed.Matches(labels.Set(f.Node(ctx, node).Labels))
		}) {
			f.Skip(fmt.Sprintf("admission keeps our pods to the nodes with %s", imposed))
		}
	}
}

// checkShortage is for a workload that lacks pods. A quota may have admitted its first, and no more.
func (w *Workload) checkShortage(ctx context.Context) {
	ginkgo.GinkgoHelper()
	if w.manners != nil && slices.ContainsFunc(w.f.History(), func(entry reports.Entry) bool {
		return entry.Event != nil && entry.Event.Reason == "FailedCreate" && strings.Contains(entry.Event.Object, "/"+w.Name())
	}) {
		w.tryAdmission(ctx)
	}
}

func milliCPU(pod *corev1.Pod) int64 {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	return requests.Cpu().MilliValue()
}
