package embedded

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/shakedown/shakedown/clusters/internal/startup"
)

type process struct {
	command *exec.Cmd
	exited  chan struct{}
}

func (c *Cluster) logPath(component string) string { return filepath.Join(c.logs, component+".log") }

// spawn starts a component. Its death ends the cluster's life.
func (c *Cluster) spawn(name, path string, argv ...string) error {
	log, err := os.Create(c.logPath(name))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	p := &process{
		command: &exec.Cmd{
			Path: path, Args: argv, Dir: c.folder.Path(""), Stdout: log, Stderr: log,
			// Our proxy settings and credentials are not for the components. Collecting garbage
			// half as often trades memory, which they have little use for, against CPU.
			Env:         []string{"GOGC=200"},
			SysProcAttr: dieWithParent(),
		},
		exited: make(chan struct{}),
	}
	started := make(chan error)
	go func() {
		defer close(p.exited)
		// The kernel kills the child when the thread that started it ends, so that thread stays ours.
		runtime.LockOSThread()
		err := p.command.Start()
		started <- err
		if err != nil {
			return
		}
		_ = p.command.Wait()
		if c.life.Err() == nil {
			output, _ := os.ReadFile(c.logPath(name))
			c.end(startup.WithLog(fmt.Sprintf("%s died (%s)", name, p.command.ProcessState), output))
		}
	}()
	if err := <-started; err != nil {
		return fmt.Errorf("starting %s: %w", name, err)
	}
	c.processes = append(c.processes, p)
	return nil
}

func (p *process) kill() {
	_ = p.command.Process.Kill() // it may have died already
	<-p.exited
}
