package framework

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/internal/invariant"
	"github.com/shakedown/shakedown/internal/recorder"
	"github.com/shakedown/shakedown/internal/wire"
	"github.com/shakedown/shakedown/reports"
)

// run takes one spec from set-up to tear-down.
func (w *worker) run(ctx context.Context, spec Description, body func(context.Context, *Fixture)) {
	if cause := context.Cause(w.usable); cause != nil {
		ginkgo.Fail("inconclusive: " + cause.Error())
	}
	f := &Fixture{worker: w, cluster: w.cluster, spec: spec, Client: w.client, Timing: w.info.Timing, Seed: w.plan.Seed, Soak: w.plan.Soak}
	// Ginkgo runs these in reverse, and runs the second even if the first fails the spec.
	ginkgo.DeferCleanup(f.tearDown, ginkgo.NodeTimeout(cleanupLimit))
	ginkgo.DeferCleanup(f.conclude, ginkgo.NodeTimeout(cleanupLimit))

	for _, need := range spec.Needs {
		if !w.info.Has(need) {
			ginkgo.Skip("needs " + string(need))
		}
	}
	w.link.Send(wire.News{Began: spec.ID})
	ctx, cancel := w.whileUsable(ctx)
	defer cancel(nil)
	f.setUp(ctx, cancel)
	body(ctx, f)
}

func (f *Fixture) setUp(ctx context.Context, end context.CancelCauseFunc) {
	f.lent = true
	nodes, err := f.cluster.Lend(ctx)
	f.Must(err, "get nodes")
	f.C, f.A, f.B = nodes.ControlPlane, nodes.Workers[0], nodes.Workers[1]
	f.nodesChanged = true

	f.log.auditor = invariant.New(reports.SecondsOf(recorder.MaxLag), f.Timing.Slack.Seconds)
	f.recorder, err = recorder.Start(f.worker.usable, f.worker.clientset, f.spec.ID)
	f.Must(err, "start the recorder")
	if slices.Contains(f.spec.Needs, clusters.OpenStack) {
		f.joinCloud(ctx, end)
	}
	gomega.SetDefaultEventuallyTimeout(f.patience())
	f.injector, err = fault.NewInjector(f.cluster, f.observeFault)
	f.Must(err, "prepare faults")

	f.Namespace = fmt.Sprintf("shakedown-%.40s-%s", strings.ReplaceAll(f.spec.ID, "/", "-"), strings.ToLower(rand.Text()[:5]))
	f.createNamespace(ctx, f.Namespace)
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
	f.Must(f.Client.Resources().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}), "create the namespace")
	// No pod is admitted before its service account exists.
	f.Must(f.until(ctx, func(ctx context.Context) (bool, error) {
		err := f.Client.Resources().Get(ctx, "default", name, &corev1.ServiceAccount{})
		return err == nil, ctrlclient.IgnoreNotFound(err)
	}), "get the default service account")
}

func (f *Fixture) until(ctx context.Context, done wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextTimeout(ctx, poll, f.patience(), true, done)
}
