// Package process starts processes that do not outlive this one.
package process

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
)

// A Command is a program to run.
type Command struct {
	// Path is empty for this very program, which Args[0] then gives a Role.
	Path string
	Args []string
	Dir  string
	// Env is the whole environment: our proxy settings and credentials are not for children.
	Env []string
	// Log is the file that the output is added to.
	Log string
}

// A Process is a running command.
type Process struct {
	command *exec.Cmd
	killed  atomic.Bool
	exited  chan struct{}
}

// Role calls run, and exits, if this program was started under that name. Call it from an init function.
func Role(name string, run func(args []string) error) {
	if os.Args[0] != name {
		return
	}
	// Not every system can kill a child with its parent, but all close the parent's end of a pipe.
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	log.Fatal(run(os.Args[1:]))
}

// Start runs a command. If it ends other than by Kill, died is told how, with the end of its log.
func Start(name string, command Command, died func(error)) (*Process, error) {
	output, err := os.OpenFile(command.Log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer func() { _ = output.Close() }()
	p := &Process{exited: make(chan struct{}), command: &exec.Cmd{
		Path: cmp.Or(command.Path, ownProgram()), Args: command.Args, Dir: command.Dir, Env: append([]string{}, command.Env...),
		Stdout: output, Stderr: output, SysProcAttr: dieWithParent(),
	}}
	if _, err := p.command.StdinPipe(); err != nil {
		return nil, err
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
		if !p.killed.Load() {
			text, _ := os.ReadFile(command.Log)
			died(WithLog(fmt.Sprintf("%s died (%s)", name, p.command.ProcessState), text))
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	return p, nil
}

// Kill gives the process no warning, and returns once it has exited.
func (p *Process) Kill() {
	p.killed.Store(true)
	_ = p.command.Process.Kill() // it may have died already
	<-p.exited
}

// Freeze suspends the process.
func (p *Process) Freeze() error { return p.command.Process.Signal(syscall.SIGSTOP) }

// Thaw lets it go on.
func (p *Process) Thaw() error { return p.command.Process.Signal(syscall.SIGCONT) }

// ID is the operating system's number for the process.
func (p *Process) ID() int { return p.command.Process.Pid }

// WithLog returns an error of one line, followed by the end of a log.
func WithLog(headline string, log []byte) error {
	const tailLines = 15
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return fmt.Errorf("%s\nits log ends:\n%s", headline, strings.Join(lines[max(0, len(lines)-tailLines):], "\n"))
}
