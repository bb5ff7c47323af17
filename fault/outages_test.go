package fault_test

import (
	"context"
	"errors"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/clusters/embedded"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/reports"
)

// idle is a cluster whose every switch is wired to nothing.
type idle struct{ *embedded.Cluster }

func (idle) PowerOff(context.Context, string) error                         { return nil }
func (idle) Silence(context.Context, string, reports.Outage) error          { return nil }
func (idle) Halt(context.Context, clusters.Component, reports.Outage) error { return nil }

// plain has no switches at all.
type plain struct{ clusters.Cluster }

func TestOutagesOnARealControlPlane(t *testing.T) {
	ctx := t.Context()
	cluster, assigned, injector := start(t)
	client, a, b := kubernetes.NewForConfigOrDie(cluster.Info().Config), assigned.Workers[0], assigned.Workers[1]
	NewWithT(t).Expect(errors.Join(
		injector.Inject(ctx, fault.Label(a, corev1.LabelTopologyZone, "east")), injector.Inject(ctx, fault.Label(b, corev1.LabelTopologyZone, "east")),
	)).To(Succeed())
	renewal := func(node string) (string, error) {
		lease, err := client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, node, metav1.GetOptions{})
		return lease.ResourceVersion, err
	}
	outages := []fault.Fault{
		fault.PowerOff(a), fault.Partition(a), fault.LoseZone("east"), fault.KillComponent(clusters.Scheduler), fault.FreezeComponent(clusters.Etcd),
	}

	t.Run("one that does nothing says so", func(t *testing.T) {
		g := NewWithT(t)
		unwired, err := fault.NewInjector(idle{cluster}, nil)
		g.Expect(err).NotTo(HaveOccurred())
		for _, outage := range append(outages, fault.LoseZone("nowhere")) {
			g.Expect(unwired.Inject(ctx, outage)).To(MatchError(fault.ErrNoEffect), outage.String())
		}
	})

	t.Run("one that the cluster cannot do names its need", func(t *testing.T) {
		g := NewWithT(t)
		unable, err := fault.NewInjector(plain{cluster}, nil)
		g.Expect(err).NotTo(HaveOccurred())
		for _, outage := range append(outages, fault.ZunFails()) {
			g.Expect(unable.Inject(ctx, outage)).To(MatchError(ContainSubstring("it needs %s,", outage.Needs()[0])))
		}
		g.Expect(unable.UndoAll(ctx)).To(Succeed())
	})

	t.Run("one aimed at a node that is dead already says so", func(t *testing.T) {
		g := NewWithT(t)
		other, err := fault.NewInjector(cluster, nil)
		g.Expect(errors.Join(err, other.Inject(ctx, fault.PowerOff(a)))).To(Succeed())
		g.Expect(injector.Inject(ctx, fault.Freeze(a))).To(MatchError(fault.ErrNoEffect))
		g.Expect(other.UndoAll(ctx)).To(Succeed())
	})

	t.Run("a node returns only when its last outage ends", func(t *testing.T) {
		g := NewWithT(t)
		g.Expect(errors.Join(injector.Inject(ctx, fault.Freeze(a)), injector.Inject(ctx, fault.LoseZone("east")),
			injector.Undo(ctx, fault.LoseZone("east")))).To(Succeed())
		frozen, _ := renewal(a)
		for range 2 {
			last, _ := renewal(b)
			g.Eventually(renewal, time.Minute).WithArguments(b).ShouldNot(Equal(last))
		}
		g.Expect(renewal(a)).To(Equal(frozen))
		g.Expect(injector.UndoAll(ctx)).To(Succeed())
		g.Eventually(renewal, time.Minute).WithArguments(a).ShouldNot(Equal(frozen))
	})

	t.Run("the control plane comes back first, with its data, and no death is reported", func(t *testing.T) {
		g := NewWithT(t)
		for _, each := range []fault.Fault{
			fault.KillComponent(clusters.Scheduler), fault.Cordon(a), fault.KillComponent(clusters.Etcd), fault.KillComponent(clusters.APIServer),
		} {
			g.Expect(injector.Inject(ctx, each)).To(Succeed())
		}
		g.Expect(renewal(a)).Error().To(MatchError(syscall.ECONNREFUSED))
		g.Expect(injector.Inject(ctx, fault.FreezeComponent(clusters.Etcd))).To(MatchError(fault.ErrNoEffect))

		g.Expect(injector.UndoAll(ctx)).To(Succeed())
		g.Expect(client.CoreV1().Nodes().Get(ctx, a, metav1.GetOptions{})).To(HaveField("Spec.Unschedulable", false))
		g.Expect(cluster.Running(ctx, clusters.Scheduler)).To(BeTrue())
		moment, cancel := context.WithTimeout(ctx, poll)
		defer cancel()
		g.Expect(cluster.Wait(moment)).To(MatchError(context.DeadlineExceeded))
	})
}
