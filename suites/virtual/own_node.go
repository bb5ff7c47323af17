package virtual

import (
	"context"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

// These use a virtual node that the cluster came with. They ask nothing of the service behind it, so a binding is their proof.

func taintOfOwnNode(ctx context.Context, f *framework.Fixture) {
	selecting := f.Deploy(ctx, "selecting", workload.SelectVirtual())
	Eventually(ctx, selecting.Placement).Should(LeavePending(1, because.Tainted(1), because.NotSelected(2)))
	plain := f.Deploy(ctx, "plain", workload.Replicas(2), workload.LeanTowards(f.VirtualNode))
	Eventually(ctx, plain.Placement).Should(Fit(f.A, f.B))

	f.ControlColocates(ctx, f.VirtualNode, workload.Virtual())
}

func oneOwnNode(ctx context.Context, f *framework.Fixture) {
	db := f.Deploy(ctx, "db", workload.As(workload.StatefulSet), workload.Replicas(2), workload.Virtual(), workload.RequireApart(corev1.LabelHostname))
	Eventually(ctx, db.Placement).Should(SatisfyAll(Use(f.VirtualNode), LeavePending(1, because.AntiAffinity(1))))

	f.ControlColocates(ctx, f.VirtualNode, workload.Virtual(), workload.Replicas(2))
}
