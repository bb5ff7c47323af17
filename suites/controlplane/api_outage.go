package controlplane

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

var _ = framework.Spec("control-plane/api-outage", "a short outage of the API server or etcd evicts no pod, and doubles none").
	Needs(clusters.Own).
	Label("chaos").
	Slow().
	Run(func(ctx context.Context, f *framework.Fixture) {
		// With no toleration, any NoExecute taint would evict them at once.
		exposed := []workload.Option{workload.Replicas(2), workload.RequireApart(corev1.LabelHostname), workload.TolerateNodeFailure(0)}
		web, db := f.Deploy(ctx, "web", exposed...), f.Deploy(ctx, "db", append(exposed, workload.As(workload.StatefulSet))...)
		webPods, dbPods := web.Running(ctx), db.Running(ctx)

		var freeze fault.Fault
		for _, component := range []clusters.Component{clusters.APIServer, clusters.Etcd} {
			freeze = fault.FreezeComponent(component)
			f.By(freeze.String())
			f.InjectShortOutage(ctx, freeze, f.A, f.B, f.C)
		}

		f.Control("the controllers and the scheduler are at work again", func() { f.Deploy(ctx, "witness").Running(ctx) })
		f.WaitOut(ctx, when.Ended(freeze), (f.Timing.MonitorPeriod.Seconds + f.Timing.Slack.Seconds).Duration())
		Expect(web.Placement(ctx)).To(Keep(webPods))
		Expect(db.Placement(ctx)).To(Keep(dbPods))
		Expect(web.PodsCreated()).To(Equal(2), "want no more pods made for the Deployment")
		Expect(db.PodsCreated()).To(Equal(2), "want no more pods made for the StatefulSet")
	})
