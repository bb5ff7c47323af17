package kind

import (
	"bytes"
	"context"
	"fmt"
	"slices"
)

// PowerOff kills a node's container, and returns once the engine has seen it exit.
func (c *Cluster) PowerOff(ctx context.Context, node string) error {
	running, err := c.running(ctx, node)
	if err != nil || !running {
		return err
	}
	if _, err := c.engine.Run(ctx, "kill", node); err != nil {
		return err
	}
	_, err = c.engine.Run(ctx, "wait", node)
	return err
}

// PowerOn boots a node's container again.
func (c *Cluster) PowerOn(ctx context.Context, node string) error {
	running, err := c.running(ctx, node)
	if err != nil || running {
		return err
	}
	_, err = c.engine.Run(ctx, "start", node)
	return err
}

func (c *Cluster) running(ctx context.Context, node string) (bool, error) {
	if !slices.Contains(c.nodes, node) {
		return false, fmt.Errorf("the cluster has no node %q", node)
	}
	state, err := c.engine.Run(ctx, "container", "inspect", "--format", "{{.State.Running}}", node)
	return bytes.HasPrefix(state, []byte("true")), err
}
