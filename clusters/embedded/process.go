package embedded

import (
	"path/filepath"

	"github.com/shakedown/shakedown/internal/child"
)

func (c *Cluster) logPath(component string) string { return filepath.Join(c.logs, component+".log") }

// spawn starts a component, or for an empty path this program in a role. Its death ends the cluster's life.
func (c *Cluster) spawn(name, path string, args ...string) error {
	process, err := child.Start(name, child.Command{
		Path: path, Args: args, Dir: c.folder.Path(""), Log: c.logPath(name),
		// Collecting garbage half as often trades memory, which they have little use for, against CPU.
		Env: []string{"GOGC=200"},
	}, c.end)
	if err == nil {
		c.processes = append(c.processes, process)
	}
	return err
}
