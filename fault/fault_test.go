package fault_test

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/clusters/embedded"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/internal/testsupport/tier"
)

func start(t *testing.T) (*embedded.Cluster, clusters.Nodes, *fault.Injector) {
	t.Helper()
	tier.Integration(t)
	g := NewWithT(t)
	ctx := t.Context()
	cluster, err := embedded.Start(ctx, embedded.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = cluster.Close(ctx) })
	assigned, err := cluster.Lend(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	injector, err := fault.NewInjector(cluster, nil)
	g.Expect(err).NotTo(HaveOccurred())
	return cluster, assigned, injector
}

func TestFaultsOnARealAPIServer(t *testing.T) {
	ctx := t.Context()
	cluster, assigned, injector := start(t)
	nodes := kubernetes.NewForConfigOrDie(cluster.Info().Config).CoreV1().Nodes()
	name := assigned.Workers[0]
	someoneElse := func(g Gomega, patch string) {
		g.Expect(nodes.Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})).Error().NotTo(HaveOccurred())
	}
	node := func() (*corev1.Node, error) { return nodes.Get(ctx, name, metav1.GetOptions{}) }

	t.Run("undo keeps what others changed", func(t *testing.T) {
		g := NewWithT(t)
		g.Expect(injector.Inject(ctx, fault.Label(name, "ours", "1"))).To(Succeed())
		g.Expect(injector.Inject(ctx, fault.Label(name, "contested", "ours"))).To(Succeed())
		g.Expect(injector.Inject(ctx, fault.Taint(name, corev1.Taint{Key: "ours", Effect: corev1.TaintEffectNoSchedule}))).To(Succeed())
		someoneElse(g, `{"metadata": {"labels": {"contested": "theirs"}},
			"spec": {"taints": [{"key": "theirs", "effect": "NoSchedule"}, {"key": "ours", "effect": "NoSchedule"}]}}`)

		g.Expect(injector.UndoAll(ctx)).To(Succeed())
		g.Expect(node()).To(SatisfyAll(
			HaveField("Labels", SatisfyAll(HaveKeyWithValue("contested", "theirs"), Not(HaveKey("ours")))),
			HaveField("Spec.Taints", ConsistOf(HaveField("Key", "theirs"))),
		))
	})

	t.Run("faults undone out of order still all go", func(t *testing.T) {
		g := NewWithT(t)
		older := fault.Label(name, "stacked", "1")
		g.Expect(errors.Join(
			injector.Inject(ctx, older), injector.Inject(ctx, fault.Label(name, "stacked", "2")), injector.Undo(ctx, older), injector.UndoAll(ctx),
		)).To(Succeed())
		g.Expect(node()).To(HaveField("Labels", Not(HaveKey("stacked"))))
	})

	t.Run("what is removed comes back, and nothing else goes", func(t *testing.T) {
		g := NewWithT(t)
		someoneElse(g, `{"spec": {"taints": [{"key": "twice", "effect": "NoSchedule"}, {"key": "twice", "value": "soft", "effect": "PreferNoSchedule"}]}}`)
		g.Expect(injector.Inject(ctx, fault.Unlabel(name, corev1.LabelHostname))).To(Succeed())
		g.Expect(injector.Inject(ctx, fault.Unlabel(name, "absent"))).To(MatchError(fault.ErrNoEffect))
		g.Expect(injector.Inject(ctx, fault.RemoveTaint(name, corev1.Taint{Key: "twice", Effect: corev1.TaintEffectPreferNoSchedule}))).To(Succeed())
		g.Expect(node()).To(SatisfyAll(HaveField("Labels", Not(HaveKey(corev1.LabelHostname))), HaveField("Spec.Taints", HaveLen(1))))

		g.Expect(injector.UndoAll(ctx)).To(Succeed())
		g.Expect(node()).To(SatisfyAll(HaveField("Labels", HaveKeyWithValue(corev1.LabelHostname, name)),
			HaveField("Spec.Taints", ContainElement(HaveField("Value", "soft")))))
	})

	t.Run("someone else's cordon is neither claimed nor lifted", func(t *testing.T) {
		g := NewWithT(t)
		cordon := fault.Cordon(name)
		g.Expect(errors.Join(injector.Inject(ctx, cordon), injector.Undo(ctx, cordon))).To(Succeed())
		someoneElse(g, `{"spec": {"unschedulable": true}}`)

		g.Expect(injector.Inject(ctx, cordon)).To(MatchError(fault.ErrNoEffect))
		g.Expect(injector.Undo(ctx, cordon)).To(Succeed())
		g.Expect(node()).To(HaveField("Spec.Unschedulable", true))
	})
}
