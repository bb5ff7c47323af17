package taint

import (
	"context"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/taints"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("taint/tolerate-every-taint", "a pod lands only where it tolerates every taint").
	Needs(clusters.NoExecute).
	Needs(clusters.Pending).
	Run(func(ctx context.Context, f *framework.Fixture) {
		const team, tier = "shakedown.test/team", "shakedown.test/tier"
		red := corev1.Taint{Key: team, Value: "red", Effect: corev1.TaintEffectNoSchedule}
		blue := corev1.Taint{Key: team, Value: "blue", Effect: corev1.TaintEffectNoSchedule}
		goldNoExecute := corev1.Taint{Key: tier, Value: "gold", Effect: corev1.TaintEffectNoExecute}
		goldNoSchedule := corev1.Taint{Key: tier, Value: "gold", Effect: corev1.TaintEffectNoSchedule}
		f.Inject(ctx,
			fault.Taint(f.A, red), fault.Taint(f.A, goldNoExecute),
			fault.Taint(f.B, blue), fault.Taint(f.B, goldNoSchedule),
		)
		if f.C != "" {
			f.Inject(ctx, fault.Taint(f.C, red)) // beside its own
		}

		anyTeam := corev1.Toleration{Key: team, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}
		emptyTeam := taints.Toleration(corev1.Taint{Key: team, Effect: corev1.TaintEffectNoSchedule})
		goldAnyEffect := taints.Toleration(corev1.Taint{Key: tier, Value: "gold"})
		nowhere := LeavePending(2, because.Tainted(len(f.Nodes())))
		cases := []struct {
			name        string
			tolerations []corev1.Toleration
			want        OmegaMatcher
		}{
			{"only-one-of-two", []corev1.Toleration{anyTeam}, nowhere},
			{"equal-with-no-value", []corev1.Toleration{emptyTeam, goldAnyEffect}, nowhere},
			{"equal", []corev1.Toleration{taints.Toleration(red), taints.Toleration(goldNoExecute)}, RunAllOn(f.A)},
			{"exists", []corev1.Toleration{anyTeam, taints.Toleration(goldNoSchedule)}, RunAllOn(f.B)},
			{"no-effect-matches-no-execute", []corev1.Toleration{taints.Toleration(red), goldAnyEffect}, RunAllOn(f.A)},
			{"no-effect-matches-no-schedule", []corev1.Toleration{taints.Toleration(blue), goldAnyEffect}, RunAllOn(f.B)},
		}
		// Two replicas each, which the scheduler would spread if it could.
		var workloads []*framework.Workload
		for _, c := range cases {
			workloads = append(workloads, f.Deploy(ctx, c.name, workload.Replicas(2), workload.Tolerate(c.tolerations...)))
		}
		for i, c := range cases {
			f.By(c.name)
			Eventually(ctx, workloads[i].Placement).Should(c.want)
		}

		f.Control("pods that tolerate both workers use both", func() {
			control := f.Deploy(ctx, "control", workload.Replicas(2), workload.Tolerate(anyTeam, goldAnyEffect))
			Eventually(ctx, control.Placement).Should(Use(f.A, f.B))
		})
	})
