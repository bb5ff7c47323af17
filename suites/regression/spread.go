package regression

import (
	"context"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/framework"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

// kubernetes#106971: the scheduler counted the pods of an excluded node, if another node of its domain was eligible.
var _ = framework.Spec("regression/spread-skips-excluded-node", "topology spread does not count the pods on a node that the pod's affinity excludes").
	Needs(clusters.ThirdNode).
	Label("chaos").
	Run(func(ctx context.Context, f *framework.Fixture) {
		f.By("A and C share a site, and C has two pods")
		f.SetSites(ctx, "east", "west", "east")
		crowd := f.Deploy(ctx, "crowd", workload.As(workload.BarePods), workload.Replicas(2), workload.OnNode(f.C))
		crowd.Running(ctx)
		spread := workload.Pod(func(pod *corev1.PodSpec) {
			pod.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
				MaxSkew: 1, TopologyKey: framework.Site, WhenUnsatisfiable: corev1.DoNotSchedule,
				LabelSelector: &metav1.LabelSelector{MatchLabels: crowd.Labels()},
			}}
		})

		f.Control("with no node excluded, C's pods keep a pod off A", func() {
			Eventually(ctx, f.Deploy(ctx, "anywhere", spread, workload.LeanTowards(f.A)).Placement).Should(RunAllOn(f.B))
		})

		f.By("the pod's affinity excludes C")
		workers := workload.RequireNodes(corev1.LabelHostname, hostname(ctx, f, f.A), hostname(ctx, f, f.B))
		Eventually(ctx, f.Deploy(ctx, "workers-only", spread, workload.LeanTowards(f.A), workers).Placement).Should(RunAllOn(f.A))
	})
