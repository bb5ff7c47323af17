package embedded

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/apimachinery/lease"
	"k8s.io/utils/clock"
)

// A machine stands behind a simulated node.
type machine struct {
	name string
	// stopHeartbeat is nil while the machine has no power.
	stopHeartbeat func()
}

// PowerOff stops every write for a node and its pods, and leaves Kubernetes to notice.
func (c *Cluster) PowerOff(_ context.Context, node string) error {
	machine, err := c.machine(node)
	if err == nil {
		c.halt(machine)
	}
	return err
}

// PowerOn resumes the writes for a node and its pods.
func (c *Cluster) PowerOn(ctx context.Context, node string) error {
	machine, err := c.machine(node)
	if err != nil {
		return err
	}
	c.boot(machine)
	return c.kwok.catchUp(ctx, node)
}

func (c *Cluster) machine(node string) (*machine, error) {
	for _, machine := range c.machines {
		if machine.name == node {
			return machine, nil
		}
	}
	return nil, fmt.Errorf("the cluster has no node %q", node)
}

// boot starts the same lease controller that a kubelet runs.
func (c *Cluster) boot(m *machine) {
	if m.stopHeartbeat != nil {
		return
	}
	heartbeat := lease.NewController(clock.RealClock{}, c.client, m.name, c.settings.LeaseSeconds(), nil,
		c.settings.Timing.LeaseRenewal.Seconds.Duration(), m.name, corev1.NamespaceNodeLease, nil)
	ctx, cancel := context.WithCancel(c.life)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		heartbeat.Run(ctx)
	}()
	m.stopHeartbeat = func() {
		cancel()
		<-stopped
	}
	c.kwok.setPower(m.name, true)
}

func (c *Cluster) halt(m *machine) {
	c.kwok.setPower(m.name, false)
	if m.stopHeartbeat != nil {
		m.stopHeartbeat()
		m.stopHeartbeat = nil
	}
}
