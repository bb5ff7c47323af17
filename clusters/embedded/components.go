package embedded

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/clusters/internal/startup"
	"github.com/shakedown/shakedown/internal/child"
	"github.com/shakedown/shakedown/reports"
)

// A component remembers its command, to be started again after a kill.
type component struct {
	command child.Command
	// process is nil while the component is killed.
	process *child.Process
}

func (c *Cluster) logPath(name string) string { return filepath.Join(c.logs, name+".log") }

// spawn starts a component, or for an empty path this program in a role. Its death ends the cluster's life.
func (c *Cluster) spawn(name clusters.Component, path string, args ...string) error {
	c.components[name] = &component{command: child.Command{
		Path: path, Args: args, Dir: c.folder.Path(""), Log: c.logPath(string(name)),
		// Collecting garbage half as often trades memory, which they have little use for, against CPU.
		Env: []string{"GOGC=200"},
	}}
	return c.launch(name)
}

func (c *Cluster) launch(name clusters.Component) (err error) {
	c.components[name].process, err = child.Start(string(name), c.components[name].command, c.end)
	return err
}

// Halt kills or freezes a component's process.
func (c *Cluster) Halt(_ context.Context, name clusters.Component, how reports.Outage) error {
	component, err := c.component(name)
	switch {
	case err != nil || component.process == nil:
		return err
	case how == reports.Freeze:
		return component.process.Freeze()
	default:
		component.kill()
		return nil
	}
}

// Resume thaws a component, or starts it again with the same flags.
func (c *Cluster) Resume(ctx context.Context, name clusters.Component) error {
	component, err := c.component(name)
	if err != nil {
		return err
	}
	if component.process != nil {
		return component.process.Thaw()
	}
	if err := c.launch(name); err != nil || name != clusters.APIServer {
		return err
	}
	if err := c.awaitAPIServer(ctx); err != nil {
		return err
	}
	// Left alone, its watches would back off into the next spec.
	return c.kwok.restart(c.life)
}

// Running reports whether a component has a process that is not frozen.
func (c *Cluster) Running(_ context.Context, name clusters.Component) (bool, error) {
	component, err := c.component(name)
	if err != nil || component.process == nil {
		return false, err
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", component.process.ID()))
	return startup.Runs(status), err
}

func (c *Cluster) component(name clusters.Component) (*component, error) {
	if component, known := c.components[name]; known {
		return component, nil
	}
	return nil, fmt.Errorf("the cluster has no component %q", name)
}

func (c *component) kill() {
	if c.process != nil {
		c.process.Kill()
		c.process = nil
	}
}
