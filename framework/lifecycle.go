package framework

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/internal/objects"
	"github.com/shakedown/shakedown/internal/recorder"
	"github.com/shakedown/shakedown/internal/wire"
	"github.com/shakedown/shakedown/reports"
)

// run takes one spec from set-up to tear-down.
func (w *worker) run(ctx context.Context, spec Description, body func(context.Context, *Fixture)) {
	if cause := context.Cause(w.usable); cause != nil {
		ginkgo.Fail("inconclusive: " + cause.Error())
	}
	f := &Fixture{worker: w, spec: spec, Client: w.client, Timing: w.timing}
	// Ginkgo runs these in reverse, and runs the second even if the first fails the spec.
	ginkgo.DeferCleanup(f.tearDown, ginkgo.NodeTimeout(cleanupLimit))
	ginkgo.DeferCleanup(f.conclude, ginkgo.NodeTimeout(cleanupLimit))

	for _, need := range spec.Needs {
		if !slices.Contains(w.cluster.Info().Capabilities, need) {
			ginkgo.Skip("needs " + string(need))
		}
	}
	w.link.Send(wire.News{Began: spec.ID})
	ctx, cancel := w.whileUsable(ctx)
	defer cancel()
	f.setUp(ctx)
	body(ctx, f)
}

func (f *Fixture) setUp(ctx context.Context) {
	f.lent = true
	nodes, err := f.worker.cluster.Lend(ctx)
	f.Must(err, "get nodes")
	f.C, f.A, f.B = nodes.ControlPlane, nodes.Workers[0], nodes.Workers[1]
	f.nodesChanged = true

	f.recorder, err = recorder.Start(f.worker.usable, f.worker.clientset, f.spec.ID)
	f.Must(err, "start the recorder")
	f.injector, err = fault.NewInjector(f.worker.cluster, func(stage reports.Fault) { f.recorder.Add(reports.Entry{Fault: &stage}) })
	f.Must(err, "prepare faults")

	f.Namespace = fmt.Sprintf("shakedown-%.40s-%s", strings.ReplaceAll(f.spec.ID, "/", "-"), strings.ToLower(rand.Text()[:5]))
	f.Must(f.Client.Resources().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.Namespace}}), "create the namespace")
	// No pod is admitted before its service account exists.
	f.Must(f.until(ctx, func(ctx context.Context) (bool, error) {
		err := f.Client.Resources().Get(ctx, "default", f.Namespace, &corev1.ServiceAccount{})
		return err == nil, ctrlclient.IgnoreNotFound(err)
	}), "get the default service account")
}

// tearDown leaves the cluster as the next spec needs it, or else ends the run.
func (f *Fixture) tearDown(ctx context.Context) {
	// A cluster that is no longer usable is about to be deleted whole.
	if !f.lent || f.worker.usable.Err() != nil {
		return
	}
	ctx, cancel := f.worker.whileUsable(ctx)
	defer cancel()
	if err := f.restore(ctx); err != nil {
		problem := fmt.Errorf("cannot restore the cluster after %s: %w", f.spec.ID, err)
		f.worker.giveUp(problem)
		ginkgo.Fail(problem.Error())
	}
}

func (f *Fixture) restore(ctx context.Context) error {
	if f.Namespace != "" {
		// Pods go first, or undoing a fault would start the Pending ones. Those on a
		// node with no power can only go afterwards.
		err := f.deleteControllers(ctx)
		_, podsErr := f.deletePods(ctx, nil)
		if err := errors.Join(err, podsErr, f.injector.UndoAll(ctx)); err != nil {
			return err
		}
		if err := f.awaitNoPods(ctx, nil); err != nil {
			return fmt.Errorf("deleting pods: %w", err)
		}
	}
	return f.worker.cluster.Reclaim(ctx)
}

// deleteControllers deletes the namespace, which bars new pods, and does not wait the
// several seconds until the namespace controller gets round to its workloads.
func (f *Fixture) deleteControllers(ctx context.Context) error {
	err := f.api().Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.Namespace}})
	if apierrors.IsNotFound(err) {
		return nil
	}
	for _, kind := range []ctrlclient.Object{&appsv1.Deployment{}, &appsv1.ReplicaSet{}, &appsv1.DaemonSet{}, &corev1.ReplicationController{}} {
		err = errors.Join(err, f.api().DeleteAllOf(ctx, kind, ctrlclient.InNamespace(f.Namespace), inBackground))
	}
	return err
}

const inBackground = ctrlclient.PropagationPolicy(metav1.DeletePropagationBackground)

// deletePods reports whether there were pods with the labels to delete. The kubelet needs seconds
// to confirm a deletion, so only pods that hold a host port, which the next pod may want, wait for that.
func (f *Fixture) deletePods(ctx context.Context, labels ctrlclient.MatchingLabels) (found bool, err error) {
	var pods corev1.PodList
	err = f.api().List(ctx, &pods, ctrlclient.InNamespace(f.Namespace), labels)
	for _, pod := range pods.Items {
		switch {
		case objects.HostPort(&pod) == 0:
			err = errors.Join(err, ctrlclient.IgnoreNotFound(f.api().Delete(ctx, &pod, ctrlclient.GracePeriodSeconds(0))))
		case pod.DeletionTimestamp == nil:
			err = errors.Join(err, ctrlclient.IgnoreNotFound(f.api().Delete(ctx, &pod)))
		}
	}
	return len(pods.Items) > 0, err
}

// awaitNoPods keeps deleting, since a controller can make one more pod before it learns of its own deletion.
func (f *Fixture) awaitNoPods(ctx context.Context, labels ctrlclient.MatchingLabels) error {
	return f.until(ctx, func(ctx context.Context) (bool, error) {
		found, err := f.deletePods(ctx, labels)
		return !found, err
	})
}

func (f *Fixture) until(ctx context.Context, done wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextTimeout(ctx, poll, f.worker.patience(), true, done)
}
