package framework

import (
	"context"
	"time"

	"github.com/onsi/ginkgo/v2"
	"k8s.io/apimachinery/pkg/util/wait"
)

const poll = 40 * time.Millisecond

// Try polls until done is true or the default timeout has passed. Unlike Eventually, it does not fail the spec.
func (f *Fixture) Try(ctx context.Context, done func() bool) {
	ginkgo.GinkgoHelper()
	_ = f.until(ctx, func(context.Context) (bool, error) { return done(), nil })
	f.Must(context.Cause(ctx), "go on")
}

func (f *Fixture) until(ctx context.Context, done wait.ConditionWithContextFunc) error {
	return wait.PollUntilContextTimeout(ctx, f.env.pollInterval(), f.waitLimit(), true, done)
}

// waitLimit bounds a wait for something that no window is defined for.
func (f *Fixture) waitLimit() time.Duration {
	limit := f.Timing.SchedulerBackoff.Seconds + f.Timing.Slack.Seconds + 10
	if !f.worker.info.SimulatedNodes {
		limit += 60
	}
	if f.OpenStack != nil {
		limit += f.Timing.OpenStackTimeout.Seconds + f.Timing.OpenStackOperation.Seconds
	}
	return limit.Duration()
}
