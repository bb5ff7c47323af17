package spread

import (
	"context"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/when"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("spread/topology", "a cordoned zone holds spread pods back, unless they honour node taints").
	Needs(clusters.Since(26)).
	Needs(clusters.Canaries).
	Needs(clusters.Pending).
	Label("chaos").
	Run(func(ctx context.Context, f *framework.Fixture) {
		f.By("B is alone in its zone and cordoned, and C has no zone")
		zone := corev1.LabelTopologyZone
		if !f.Has(clusters.Own) {
			zone = framework.Site // other people's pods spread over the real zones
		}
		f.Inject(ctx, fault.Label(f.A, zone, "east"), fault.Label(f.B, zone, "west"), fault.Cordon(f.B))
		f.Given("the cordon shows as a taint", func() {
			f.Await(ctx, when.Tainted(f.B, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}))
		})

		f.By("Ignore counts the empty zone (kubernetes#106127)")
		ignoring := f.Deploy(ctx, "ignoring", workload.Replicas(3), over(zone, corev1.NodeInclusionPolicyIgnore))
		Eventually(ctx, ignoring.Placement).Should(SatisfyAll(RunOn(f.A, 1), LeavePending(2, because.Skew(1), because.Cordoned(1))))

		f.By("Honor does not")
		honouring := f.Deploy(ctx, "honouring", workload.Replicas(3), over(zone, corev1.NodeInclusionPolicyHonor))
		Eventually(ctx, honouring.Placement).Should(RunAllOn(f.A))
	})

func over(key string, taints corev1.NodeInclusionPolicy) workload.Option {
	return func(d *workload.Definition) {
		d.Pod.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.DoNotSchedule,
			LabelSelector: &metav1.LabelSelector{MatchLabels: d.Labels()}, NodeTaintsPolicy: &taints,
		}}
	}
}
