package framework

import (
	"context"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

// These are the controls that most placement rules share. Each deploys pods that lack the
// rule, beside those that have it. A binding is all the proof they need.

// ControlUses shows that without the rule a node would get a pod.
func (f *Fixture) ControlUses(ctx context.Context, node string, options ...workload.Option) {
	ginkgo.GinkgoHelper()
	// One replica for each node, which the scheduler spreads.
	f.control(ctx, "without the rule, "+node+" is used", placement.Use(node), append(options, workload.Replicas(3)))
}

// ControlFits shows that without the rule that many replicas would all get a node.
func (f *Fixture) ControlFits(ctx context.Context, replicas int) {
	ginkgo.GinkgoHelper()
	f.control(ctx, "without the rule, every replica fits", placement.Fit(), []workload.Option{workload.Replicas(replicas)})
}

// ControlColocates shows that without the rule every replica would go to one node.
func (f *Fixture) ControlColocates(ctx context.Context, node string, options ...workload.Option) {
	ginkgo.GinkgoHelper()
	f.control(ctx, "without the rule, every replica goes to "+node, placement.Fit(node), options)
}

func (f *Fixture) control(ctx context.Context, step string, outcome gomega.OmegaMatcher, options []workload.Option) {
	ginkgo.GinkgoHelper()
	f.Control(step, func() {
		gomega.Eventually(ctx, f.Deploy(ctx, f.unique("control"), options...).Placement).Should(outcome)
	})
}
