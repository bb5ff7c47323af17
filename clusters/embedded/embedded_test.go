package embedded_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/shakedown/shakedown/clusters/embedded"
	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/testsupport/tier"
)

func TestEachSpecGetsNewNodesAndCloseLeavesNothing(t *testing.T) {
	tier.Integration(t)
	g, ctx := NewWithT(t), t.Context()
	cluster, err := embedded.Start(ctx, embedded.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = cluster.Close(context.Background()) })
	client := kubernetes.NewForConfigOrDie(cluster.Info().Config)
	present := func() []corev1.Node {
		nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		g.Expect(err).NotTo(HaveOccurred())
		return nodes.Items
	}
	ready := func(name string, taints int) OmegaMatcher {
		isReady := func(node corev1.Node) bool { return objects.NodeReady(&node) }
		return SatisfyAll(HaveField("Name", name), HaveField("Spec.Taints", HaveLen(taints)), Satisfy(isReady))
	}
	g.Expect(present()).To(BeEmpty())

	first, err := cluster.Lend(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(present()).To(ConsistOf(ready(first.ControlPlane, 1), ready(first.Workers[0], 0), ready(first.Workers[1], 0)))

	g.Expect(cluster.ReleaseNodes(ctx)).To(Succeed())
	g.Expect(present()).To(BeEmpty())
	g.Expect(cluster.PowerOff(ctx, first.Workers[0])).To(MatchError(ContainSubstring("has no node")))

	second, err := cluster.Lend(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(second.Workers).NotTo(ContainElement(BeElementOf(first.Workers)))

	g.Expect(cluster.Info().Kubeconfig).To(BeARegularFile())
	g.Expect(cluster.Close(ctx)).To(Succeed())
	g.Expect(cluster.Info().Kubeconfig).NotTo(BeAnExistingFile())
	g.Expect(cluster.Wait(ctx)).To(MatchError("the cluster was closed"))
	g.Expect(objects.APIServerReady(ctx, client)).NotTo(Succeed())
}
