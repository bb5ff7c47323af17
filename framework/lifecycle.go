package framework

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/internal/existing"
	"github.com/shakedown/shakedown/internal/invariant"
	"github.com/shakedown/shakedown/internal/recorder"
	"github.com/shakedown/shakedown/internal/startup"
	"github.com/shakedown/shakedown/internal/wire"
	"github.com/shakedown/shakedown/reports"
)

// run takes one spec from set-up to tear-down.
func (w *worker) run(ctx context.Context, declared Declaration) {
	if cause := context.Cause(w.usable); cause != nil {
		ginkgo.Fail("inconclusive: " + cause.Error())
	}
	chosen, skip := declared.choose(w.info)
	f := &Fixture{
		worker: w, cluster: w.cluster, guest: w.guest, spec: declared.description, needs: chosen.needs,
		Client: w.client, Timing: w.info.Timing, Seed: w.plan.Seed, Soak: w.plan.Soak,
	}
	// Ginkgo runs these in reverse, and runs the second even if the first fails the spec.
	ginkgo.DeferCleanup(f.tearDown, ginkgo.NodeTimeout(cleanupLimit+existing.BootLimit))
	ginkgo.DeferCleanup(f.conclude, ginkgo.NodeTimeout(cleanupLimit))

	if skip != "" {
		f.Skip(skip)
	}
	w.link.Send(wire.News{Began: f.spec.ID})
	ctx, cancel := startup.While(ctx, w.usable)
	defer cancel(nil)
	f.setUp(ctx, cancel)
	chosen.body(ctx, f)
}

func (f *Fixture) setUp(ctx context.Context, end context.CancelCauseFunc) {
	namespace := fmt.Sprintf("shakedown-%.40s-%s", strings.ReplaceAll(f.spec.ID, "/", "-"), strings.ToLower(rand.Text()[:5]))
	f.lent = true
	nodes, scope, err := f.borrow(ctx, namespace)
	f.Must(err, "get nodes")
	f.C, f.A, f.B = nodes.ControlPlane, nodes.Workers[0], nodes.Workers[1]
	f.nodesChanged = true

	f.log.auditor = invariant.New(reports.SecondsOf(recorder.MaxLag), f.Timing.Slack.Seconds)
	f.recorder, err = recorder.Start(f.worker.usable, f.worker.clientset, f.spec.ID, scope)
	f.Must(err, "start the recorder")
	if slices.Contains(f.needs, clusters.OpenStack) {
		f.joinCloud(ctx, end)
	}
	gomega.SetDefaultEventuallyTimeout(f.patience())
	gomega.SetDefaultEventuallyPollingInterval(f.poll())
	f.injector, err = fault.NewInjector(f.cluster, f.observeFault)
	f.Must(err, "prepare faults")

	f.Namespace = namespace
	f.createNamespace(ctx, f.Namespace)
	if f.guest != nil {
		f.settleIn(ctx)
	}
}

// AddNamespace gives the spec another namespace, named as its first with a dash and the suffix.
func (f *Fixture) AddNamespace(ctx context.Context, suffix string) string {
	ginkgo.GinkgoHelper()
	f.createNamespace(ctx, f.Namespace+"-"+suffix)
	return f.Namespace + "-" + suffix
}

func (f *Fixture) createNamespace(ctx context.Context, name string) {
	ginkgo.GinkgoHelper()
	f.namespaces = append(f.namespaces, name)
	f.Must(f.createOutside(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}), "create the namespace")
	if f.guest != nil {
		f.Must(f.guest.Furnish(ctx, name, f.needs), "prepare the namespace")
	}
	// No pod is admitted before its service account exists.
	f.Must(f.until(ctx, func(ctx context.Context) (bool, error) {
		err := f.Client.Resources().Get(ctx, "default", name, &corev1.ServiceAccount{})
		return err == nil, ctrlclient.IgnoreNotFound(err)
	}), "get the default service account")
}

// createOutside creates an object that has no namespace. In an existing cluster it is journalled first.
func (f *Fixture) createOutside(ctx context.Context, object ctrlclient.Object) error {
	if f.guest != nil {
		if err := f.guest.Announce(ctx, object); err != nil {
			return err
		}
	}
	return f.api().Create(ctx, object)
}

func (f *Fixture) poll() time.Duration {
	if f.guest != nil {
		return guestPoll
	}
	return poll
}

// Try is Eventually for a spec that goes on either way. It returns once done is true, or the usual time is up.
func (f *Fixture) Try(ctx context.Context, done func() bool) {
	ginkgo.GinkgoHelper()
	_ = f.until(ctx, func(context.Context) (bool, error) { return done(), nil })
	f.Must(context.Cause(ctx), "go on")
}

func (f *Fixture) until(ctx context.Context, done wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextTimeout(ctx, f.poll(), f.patience(), true, done)
}
