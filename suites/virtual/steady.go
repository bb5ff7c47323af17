package virtual

import (
	"context"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/framework"
	. "github.com/shakedown/shakedown/framework/placement"
)

// steady waits until the spec's only workload so far runs. The check that it returns holds
// if those pods have been Ready ever since, in the very same capsules.
func steady(ctx context.Context, f *framework.Fixture, web *framework.Workload) (expectUndisturbed func()) {
	pods, capsules := web.Running(ctx), f.OpenStack.Capsules(ctx)
	return func() {
		Expect(web.Placement(ctx)).To(Keep(pods))
		Expect(web.FewestReady(ctx)).To(Equal(pods.Replicas), "want every replica Ready throughout")
		Expect(f.OpenStack.Capsules(ctx)).To(ContainElements(capsules), "want the same capsules as before")
	}
}
