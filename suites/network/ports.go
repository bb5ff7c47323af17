// Package network checks host ports and the host network.
package network

import (
	"context"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

var (
	hostPort    = workload.HostPort(workload.RarePort)
	hostNetwork = func(d *workload.Definition) { d.Apply(workload.HostNetwork(), workload.ServeOn(workload.RarePort)) }
)

var _ = framework.Spec("network/host-port", "a host port admits one replica per node").
	Needs(clusters.Pending).
	Run(func(ctx context.Context, f *framework.Fixture) {
		web := f.Deploy(ctx, "web", workload.Replicas(5), hostPort)
		Eventually(ctx, web.Placement).Should(SatisfyAll(RunOnePerNode(f.A, f.B), LeavePending(3, because.PortsTaken(2))))

		f.ControlFits(ctx, 5)
	})

var _ = framework.Spec("network/host-network", "a port on the host network admits one replica per node").
	Needs(clusters.Pending).
	Run(func(ctx context.Context, f *framework.Fixture) {
		web := f.Deploy(ctx, "web", workload.Replicas(5), hostNetwork)
		Eventually(ctx, web.Placement).Should(SatisfyAll(RunOnePerNode(f.A, f.B), LeavePending(3, because.PortsTaken(2))))

		f.ControlFits(ctx, 5)
	})
