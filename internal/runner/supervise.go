package runner

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/shakedown/shakedown/internal/host/tempdir"
	"github.com/shakedown/shakedown/internal/runner/workerapi"
)

// stopLimit is how long workers get to clean up before they are killed.
const stopLimit = 3 * time.Minute

// A supervisor follows the workers of one run.
type supervisor struct {
	*run
	hub    *workerapi.Server
	ginkgo *exec.Cmd
	// kindClusters are those that may exist, by worker.
	kindClusters map[int]string
	// owners is true for each cluster that may have something in OpenStack.
	owners   map[string]bool
	finished bool
	killer   *time.Timer
}

// supervise runs Ginkgo to its end and finishes the report, unless it cannot start it.
func (r *run) supervise(ctx context.Context) error {
	hub, err := workerapi.Listen(r.plan)
	if err != nil {
		return err
	}
	defer hub.Close()
	s := &supervisor{run: r, hub: hub, kindClusters: map[int]string{}, owners: map[string]bool{}}
	if err := s.startGinkgo(); err != nil {
		return err
	}
	exited := make(chan struct{})
	go func() {
		_ = s.ginkgo.Wait() // its exit code says less than the results do
		hub.Close()
		close(exited)
	}()

	interrupt := ctx.Done()
	for news := hub.Events(); news != nil; {
		select {
		case item, open := <-news:
			if !open {
				news = nil
				break
			}
			s.handle(item)
		case <-interrupt:
			interrupt = nil
			// Ctrl-C is the ordinary end of a kept embedded cluster.
			r.report.Interrupted = !s.finished
			r.console.Say("cleaning up")
			s.stop()
		}
	}
	<-exited
	if s.killer != nil {
		s.killer.Stop()
	}
	s.sweep(ctx)
	r.leave(ctx)
	r.lookBack(ctx)
	// A kept cluster's report is out already, and needs another only for what went wrong since.
	if !s.finished || len(r.report.Leftovers)+len(r.report.Problems) > 0 {
		r.finish()
	}
	return nil
}

func (s *supervisor) startGinkgo() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	logFile, err := s.folder.CreateLog("ginkgo.log")
	if err != nil {
		return err
	}
	defer func() { _ = logFile.Close() }()
	procs := s.options.procs(s.plan.Cluster, len(s.unrun), s.slow)
	s.console.Expect(len(s.unrun))
	s.ginkgo = &exec.Cmd{
		Path: program,
		Args: []string{
			workerapi.CoordinatorRole,
			fmt.Sprint("--procs=", procs),
			fmt.Sprint("--seed=", s.options.Seed),
			"--focus=^shakedown (" + strings.Join(slices.Sorted(maps.Keys(s.unrun)), "|") + "): ",
			"--randomize-all", "--no-color", fmt.Sprint("--timeout=", 24*time.Hour+s.plan.Soak), "--output-interceptor-mode=none",
		},
		Env:    append(os.Environ(), s.hub.Env()),
		Stdout: logFile,
		Stderr: logFile,
		// Out of the terminal's reach: the workers stop on our word, and no signal cuts their clean-up short.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	return s.ginkgo.Start()
}

func (s *supervisor) handle(news workerapi.Event) {
	switch {
	case news.Creating != "":
		s.kindClusters[news.Worker] = news.Creating
	case news.Owner != nil:
		s.owners[news.Owner.Cluster] = news.Owner.MayOwn
	case news.Stage != "":
		s.console.Stage(news.Worker, news.Stage)
	case news.Cluster != nil:
		s.report.Cluster = *news.Cluster
	case news.Began != "":
		s.console.Begin(news.Worker, news.Began)
	case news.Step != "":
		s.console.Step(news.Worker, news.Step)
	case len(news.Part) > 0:
		s.hold(news.Part)
	case news.Result != nil:
		s.record(*news.Result)
		s.console.Begin(news.Worker, "cleaning up")
	case news.Problem != "":
		s.problem(news.Problem)
		s.stop()
	case news.Done != nil:
		s.console.Idle(news.Worker)
		s.workerDone(news.Worker, *news.Done)
	}
}

func (s *supervisor) workerDone(worker int, done workerapi.Done) {
	if done.Departure != nil {
		s.depart(*done.Departure)
	}
	if done.Kubeconfig == "" {
		return
	}
	delete(s.kindClusters, worker)
	s.finish()
	s.finished = true
	s.console.Say("\nThe cluster is still up:\n  export KUBECONFIG=" + shellescape.Quote(done.Kubeconfig))
	if done.Removal == "" {
		s.console.Say("Press Ctrl-C to remove it.")
	} else {
		s.console.Say("To remove it:\n  " + done.Removal)
	}
}

func (s *supervisor) stop() {
	s.hub.Stop()
	if s.killer == nil {
		s.killer = time.AfterFunc(stopLimit, func() { _ = syscall.Kill(-s.ginkgo.Process.Pid, syscall.SIGKILL) })
	}
}

// sweep removes whatever a worker did not, and names what it cannot remove either.
func (s *supervisor) sweep(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopLimit)
	defer cancel()
	leave := func(err error) {
		if err != nil {
			s.report.Leftovers = append(s.report.Leftovers, err.Error())
		}
	}
	for _, name := range s.kindClusters {
		leave(s.engine.RemoveCluster(ctx, name))
	}
	for cluster, mayOwn := range s.owners {
		if mayOwn && s.estate != nil {
			leave(s.estate.Sweep(ctx, cluster))
		}
	}
	leave(tempdir.Sweep())
}
