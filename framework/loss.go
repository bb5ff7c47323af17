package framework

import (
	"context"
	"fmt"

	"github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/framework/when"
	"github.com/shakedown/shakedown/framework/within"
	"github.com/shakedown/shakedown/reports"
)

// MeasureLoss follows a silenced node from its last heartbeat to the eviction of the pods, each step inside its window.
func (f *Fixture) MeasureLoss(ctx context.Context, node string, pods []corev1.Pod) {
	ginkgo.GinkgoHelper()
	tainted := when.Tainted(node, corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute})
	f.Measure(ctx, "detection", when.LastHeartbeat(node), when.NotReady(node), within.GracePeriod())
	f.Measure(ctx, "taint", when.NotReady(node), tainted, within.MonitorPeriod())
	for _, pod := range pods {
		f.Measure(ctx, "eviction", tainted, when.Evicted(pod), within.DefaultToleration())
	}
}

// Outlast waits for a heartbeat of the node a whole grace period after the moment. Had the node
// fallen silent then, it would be lost by now.
func (f *Fixture) Outlast(ctx context.Context, node string, moment when.Moment) {
	ginkgo.GinkgoHelper()
	grace := f.Timing.GracePeriod.Seconds
	due := f.Await(ctx, moment) + grace
	f.watchFor(ctx, grace.Duration()+f.patience(), func(history reports.History) bool {
		_, lost := when.NotReady(node).Find(history)
		last, _ := when.LastHeartbeat(node).Find(history)
		return lost || last > due
	})
	if last, _ := when.LastHeartbeat(node).Find(f.History()); last <= due {
		ginkgo.Fail(fmt.Sprintf("want %s to stay Ready after %s, got its last heartbeat at %s", node, moment, last))
	}
}
