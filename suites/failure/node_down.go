// Package failure checks how a cluster notices, and recovers from, the loss of a node.
package failure

import (
	"context"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/taints"
	"github.com/shakedown/shakedown/framework/when"
	"github.com/shakedown/shakedown/framework/within"
	"github.com/shakedown/shakedown/framework/workload"
)

var (
	unreachable = corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute}
	// A node that boots and reports before it is Ready has the one swapped for the other.
	notReady = corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoExecute}
)

var _ = framework.Spec("failure/node-down", "a dead node is noticed, and its pods replaced, on time").
	Needs(clusters.Power).
	Slow().
	Run(func(ctx context.Context, f *framework.Fixture) {
		loseB(ctx, f, fault.PowerOff(f.B)).bringBack(ctx)
	})

var _ = framework.Spec("failure/partition", "a node that is cut off is lost like a dead one, though its containers run on").
	Needs(clusters.Power).
	Needs(clusters.Own).
	Label("chaos").
	Slow().
	Run(func(ctx context.Context, f *framework.Fixture) {
		loseBWithItsContainersRunning(ctx, f, fault.Partition(f.B))
	})

var _ = framework.Spec("failure/kubelet-stopped", "a node whose kubelet stops is lost like a dead one, though its containers run on").
	Needs(clusters.Kubelet).
	Needs(clusters.Own).
	Label("chaos").
	Slow().
	Run(func(ctx context.Context, f *framework.Fixture) {
		loseBWithItsContainersRunning(ctx, f, fault.StopKubelet(f.B))
	})

func loseBWithItsContainersRunning(ctx context.Context, f *framework.Fixture, outage fault.Fault) {
	loss := loseB(ctx, f, outage)
	if !f.Has(clusters.Kubelet) {
		f.Note("the nodes run no containers, so none was seen to run on")
		loss.bringBack(ctx)
		return
	}
	client, old := loss.web.Running(ctx).Pods[0], loss.evicted[0]
	ask := func() (string, error) { return f.Request(ctx, client, old.Status.PodIP, workload.Port) }
	f.By("an evicted pod on B still answers")
	Expect(ask()).To(Equal(old.Name), "want the old container to run on")
	loss.bringBack(ctx)
	Eventually(func() string {
		answer, _ := ask() // another pod may have the address by now
		return answer
	}).ShouldNot(Equal(old.Name), "want the old container stopped")
}

// A loss is B out of action, with its replicas replaced.
type loss struct {
	f             *framework.Fixture
	outage        fault.Fault
	web, tolerant *framework.Workload
	evicted       []corev1.Pod
}

func loseB(ctx context.Context, f *framework.Fixture, outage fault.Fault) loss {
	web := f.Deploy(ctx, "web", workload.Replicas(3), workload.PreferApart(corev1.LabelHostname))
	tolerant := f.Deploy(ctx, "tolerant", workload.OnNode(f.B), workload.TolerateEverything())
	f.Given("replicas are on both workers, and B is sending heartbeats", func() {
		Eventually(ctx, web.Placement).Should(SatisfyAll(RunAll(), Use(f.A, f.B)))
		f.Await(ctx, when.LastHeartbeat(f.B))
	})
	old, spared := web.Placement(ctx), tolerant.Running(ctx)
	lost := old.On(f.B)

	f.By(outage.String())
	f.Inject(ctx, outage)
	f.MeasureLoss(ctx, f.B, lost)

	f.By("its replicas are replaced on A")
	Eventually(ctx, web.Placement).Should(RunAllOn(f.A))
	for _, pod := range web.Placement(ctx).Since(old) {
		f.Measure(ctx, "replacement", when.Evicted(lost[0]), when.Ready(pod), within.Startup())
	}
	Expect(web.FewestReady(ctx)).To(BeNumerically(">=", 1), "want a replica Ready throughout")

	f.By("control: A's replicas, and the pod on B that tolerates the taint, stay")
	Expect(web.Placement(ctx)).To(Keep(old.Only(f.A)))
	Expect(tolerant.Placement(ctx)).To(Keep(spared))
	return loss{f, outage, web, tolerant, lost}
}

func (l loss) bringBack(ctx context.Context) {
	f := l.f
	f.By("bring B back")
	f.Undo(ctx, l.outage)
	f.Measure(ctx, "taint removal", when.ReadyAgain(f.B), when.Untainted(f.B, unreachable, notReady), within.MonitorPeriod())
	awaitUntainted(ctx, f, f.B)
	for _, pod := range l.evicted {
		f.Await(ctx, when.Gone(pod))
	}
	Eventually(ctx, l.tolerant.Placement).Should(RunAllOn(f.B))
}

func awaitUntainted(ctx context.Context, f *framework.Fixture, node string) {
	Eventually(ctx, func() []corev1.Taint { return f.Node(ctx, node).Spec.Taints }).
		ShouldNot(ContainElement(Satisfy(taints.ByCondition)), "want %s back with no taint", node)
}

// takeOut injects a fault once the nodes have been heard from, since detection is measured from that.
func takeOut(ctx context.Context, f *framework.Fixture, outage fault.Fault, nodes ...string) {
	for _, node := range nodes {
		f.Given(node+" is sending heartbeats", func() { f.Await(ctx, when.LastHeartbeat(node)) })
	}
	f.By(outage.String())
	f.Inject(ctx, outage)
}
