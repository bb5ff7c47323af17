package taint

import (
	"context"
	"fmt"
	"slices"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/status"
	"github.com/shakedown/shakedown/framework/taints"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("taint/as-found", "the taints and cordons that the cluster came with keep plain pods off").
	Needs(clusters.Pending).
	Needs(clusters.Since(24)).
	OnOneNode().
	Run(func(ctx context.Context, f *framework.Fixture) {
		barred := barredNodes(ctx, f)
		if len(barred) == 0 {
			f.Skip("no Ready node has a taint or a cordon that the spec's own nodes do not share")
		}
		for i, node := range barred {
			// No pod of ours may start on a node that is set aside, so these fit nowhere.
			probe := func(name string, cause because.Cause, options ...workload.Option) {
				options = append(options, workload.As(workload.BarePods), workload.Among(node.Name), workload.FitNowhere())
				pod := f.Deploy(ctx, fmt.Sprint(name, "-", i+1), options...)
				Eventually(ctx, pod.Placement).Should(LeavePending(1, cause))
				pod.Remove(ctx)
			}
			cause := because.Tainted(1)
			if node.Spec.Unschedulable {
				cause = because.Cordoned(1)
			}
			f.By("a plain pod asks for " + node.Name)
			probe("plain", cause)

			f.Control("one that tolerates it gets as far as its resources", func() {
				probe("tolerant", because.FitsNowhere(1), workload.TolerateEverything())
			})
		}
	})

// barredNodes returns one node for each set of taints that a plain pod does not tolerate.
func barredNodes(ctx context.Context, f *framework.Fixture) (barred []corev1.Node) {
	const most = 10
	var nodes corev1.NodeList
	f.Must(f.Client.Resources().GetControllerRuntimeClient().List(ctx, &nodes), "list nodes")
	plain, seen := f.PodSpec(ctx, "plain"), map[string]bool{}
	for _, node := range nodes.Items {
		var bars []string
		for _, taint := range node.Spec.Taints {
			// The others that Kubernetes sets may go at any moment.
			lasting := !taints.ByCondition(taint) || taint.Key == corev1.TaintNodeUnschedulable
			if lasting && taint.Effect != corev1.TaintEffectPreferNoSchedule && !taints.Tolerated(plain.Tolerations, taint) {
				bars = append(bars, taint.ToString())
			}
		}
		slices.Sort(bars)
		set := fmt.Sprint(bars)
		if len(bars) > 0 && !seen[set] && status.NodeReady(&node) && status.CannotHost(&node) != status.BeingRemoved {
			seen[set], barred = true, append(barred, node)
		}
	}
	if len(barred) > most {
		f.Note(fmt.Sprintf("of %d sets of taints, the first %d were checked", len(barred), most))
	}
	return barred[:min(len(barred), most)]
}
