package virtual

import (
	"context"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/framework"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("virtual/shared-host", "replicas on two virtual nodes may share a host, unless the nodes are in two zones").
	Needs(clusters.OpenStack).
	Needs(clusters.OpenStackAdmin).
	Needs(clusters.TwoZones).
	Run(func(ctx context.Context, f *framework.Fixture) {
		here, there := f.OpenStack.Zones[0], f.OpenStack.Zones[1]
		first, beside, afar := f.OpenStack.StartInstanceIn(ctx, here), f.OpenStack.StartInstanceIn(ctx, here), f.OpenStack.StartInstanceIn(ctx, there)

		f.By("two nodes of one zone")
		if one, other := hostsOfPairOn(ctx, f, "near", first, beside); one == other {
			f.Note("in one zone, anti-affine replicas on two virtual nodes share the host " + one + ": Zun has no anti-affinity")
		} else {
			f.Note("in one zone, anti-affine replicas happen to be on " + one + " and " + other + ": Zun does not promise that")
		}

		f.By("two nodes of two zones")
		one, other := hostsOfPairOn(ctx, f, "far", first, afar)
		Expect(one).NotTo(Equal(other), "want replicas in two zones on two hosts")
	})

func hostsOfPairOn(ctx context.Context, f *framework.Fixture, name string, nodes ...string) (one, other string) {
	pair := f.Deploy(ctx, name, workload.Replicas(2), workload.TolerateVirtual(),
		workload.RequireNodes(corev1.LabelHostname, nodes...), workload.RequireApart(corev1.LabelHostname))
	Eventually(ctx, pair.Placement).Should(RunOnePerNode(nodes...))
	pods := pair.Placement(ctx).Pods
	one, other = f.OpenStack.CapsuleOf(ctx, pods[0]).Host, f.OpenStack.CapsuleOf(ctx, pods[1]).Host
	f.Given("Zun names the hosts", func() { Expect([]string{one, other}).NotTo(ContainElement("")) })
	return one, other
}
