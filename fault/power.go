package fault

import (
	"context"
	"errors"

	"github.com/shakedown/shakedown/internal/journal"
)

// PowerOff cuts a node's power, with no warning to Kubernetes. It needs clusters.Power.
func PowerOff(node string) Fault { return Fault{name: "power off " + node, node: node} }

func (i *Injector) cutPower(ctx context.Context, fault Fault) error {
	if i.power == nil {
		return errors.New("the cluster has no power switch")
	}
	i.journal.Write(fault.name, journal.Change{Node: fault.node, PowerOff: true})
	return i.power.PowerOff(ctx, fault.node)
}
