package lifecycle

import (
	"context"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/framework"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("lifecycle/replace-deleted", "a controller replaces a deleted replica").
	OnOneNode().
	Run(func(ctx context.Context, f *framework.Fixture) {
		web := f.Deploy(ctx, "web", workload.Replicas(3))
		unowned := f.Deploy(ctx, "unowned", workload.As(workload.BarePods))
		replicas, loner := web.Running(ctx).Pods, unowned.Pod(ctx)

		f.By("delete a pod with no owner, then a replica")
		f.Must(f.Client.Resources().Delete(ctx, &loner), "delete a pod")
		f.Must(f.Client.Resources().Delete(ctx, &replicas[0]), "delete a pod")
		Eventually(ctx, web.Placement).Should(SatisfyAll(RunAll(), Keep(Placement{Pods: replicas[1:]})))

		f.Control("the pod with no owner has not come back", func() {
			Expect(unowned.Placement(ctx)).To(Run(0))
		})
	})
