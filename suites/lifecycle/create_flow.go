// Package lifecycle checks a pod's way from a request to a running container.
package lifecycle

import (
	"context"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/framework"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/when"
	"github.com/shakedown/shakedown/framework/within"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("lifecycle/create-flow", "a pod is stored, bound, started and Ready, in that order").
	OnOneNode().
	Run(func(ctx context.Context, f *framework.Fixture) {
		web := f.Deploy(ctx, "web", workload.Replicas(2))
		Eventually(ctx, web.Placement).Should(RunAll())

		for _, pod := range web.Placement(ctx).Pods {
			f.Measure(ctx, "storage", web.Deployed(), when.Stored(pod), within.Reaction())
			f.Measure(ctx, "binding", when.Stored(pod), when.Bound(pod), within.Reaction())
			f.Measure(ctx, "start", when.Bound(pod), when.Started(pod), within.Startup())
			f.Measure(ctx, "readiness", when.Started(pod), when.Ready(pod), within.Reaction())

			states := f.States(pod)
			Expect(states[0].Node).To(BeEmpty(), "want %s stored before it is bound", pod.Name)
			for _, state := range states {
				Expect(state.Started && state.Node == "").To(BeFalse(), "want %s bound before it starts", pod.Name)
				Expect(state.Ready && !state.Started).To(BeFalse(), "want %s started before it is Ready", pod.Name)
			}
		}
	})
