// Package placement checks the plainest ways of choosing a node, and what a pod gets by default.
package placement

import (
	"context"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/when"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("placement/node-name", "nodeName binds a pod past the scheduler, even to a tainted node").
	Run(func(ctx context.Context, f *framework.Fixture) {
		if f.Has(clusters.Canaries) {
			f.Inject(ctx, fault.Taint(f.B, corev1.Taint{Key: "shakedown.test/reserved", Effect: corev1.TaintEffectNoSchedule}))
		} else {
			f.Note("the node may not be tainted, so only the way past the scheduler was checked")
		}
		web := f.Deploy(ctx, "web", workload.Replicas(5), workload.OnNode(f.B))
		Eventually(ctx, web.Placement).Should(RunAllOn(f.B))

		f.Control("without nodeName the scheduler binds pods to A, and says so", func() {
			control := f.Deploy(ctx, "control", workload.Replicas(3))
			Eventually(ctx, control.Placement).Should(Use(f.A))
			f.Await(ctx, when.Event(control.Placement(ctx).On(f.A)[0], "Scheduled"))
		})

		for _, pod := range web.Placement(ctx).Pods {
			f.Await(ctx, when.Stored(pod))
			Expect(f.Happened(when.Event(pod, "Scheduled"))).To(BeFalse(), "want the scheduler to leave %s alone", pod.Name)
			Expect(f.States(pod)[0].Node).To(Equal(f.B), "want %s bound from birth", pod.Name)
		}
	})
