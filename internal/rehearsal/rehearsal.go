// Package rehearsal simulates an upgrade or a loss on a twin of a cluster, and records its history.
// The findings follow from that history, by the rules in finding/rules.
package rehearsal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/shakedown/shakedown/internal/config"
	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/finding/rules"
	"github.com/shakedown/shakedown/internal/host/tempdir"
	"github.com/shakedown/shakedown/internal/output"
	"github.com/shakedown/shakedown/internal/output/console"
	"github.com/shakedown/shakedown/internal/output/provenance"
	"github.com/shakedown/shakedown/internal/rehearsal/dryrun"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/internal/rehearsal/twin"
	"github.com/shakedown/shakedown/reports"
)

type rehearsal struct {
	options Options
	console *console.Console
	waivers []reports.Waiver

	model      *model.Model
	autoscaler string
	releases   releases
	steps      []step
	dryRuns    []reports.DryRun
	building   twin.Options

	result reports.Report
}

// Run returns the report, which it has saved and shown. An error means that the request was refused, and nothing was written.
func Run(ctx context.Context, options Options, stdin io.Reader, out io.Writer) (reports.Report, error) {
	r := &rehearsal{options: options, console: console.New(out), result: reports.Report{
		SchemaVersion: reports.SchemaVersion, Verdict: reports.Inconclusive, StartedAt: time.Now(), Tool: provenance.Tool(),
		Cluster: reports.Cluster{Type: "twin", SimulatedNodes: true}, Specs: []reports.Spec{}, Findings: []reports.Finding{},
		Rehearsal: &reports.Rehearsal{Drill: options.Kind, Parallel: options.Parallel, FailOn: options.FailOn, Steps: []string{}},
	}}
	if err := r.prepare(ctx, stdin); err != nil && ctx.Err() == nil {
		return r.result, err
	}
	folder, err := output.Open(options.Out, r.console.Say)
	if err != nil {
		return r.result, err
	}
	defer func() { _ = folder.Close() }()
	if err := folder.SaveUnfinished(r.result); err != nil {
		return r.result, err
	}
	for repeat := 0; repeat < options.Repeat && err == nil && ctx.Err() == nil; repeat++ {
		r.building.Logs = filepath.Join(folder.Path, "logs", fmt.Sprint("twin-", repeat+1))
		err = r.once(ctx, folder, repeat)
	}
	r.finish(ctx, folder, err)
	return r.result, nil
}

// prepare makes every refusal that it can before it fetches anything.
func (r *rehearsal) prepare(ctx context.Context, stdin io.Reader) error {
	if err := errors.Join(r.options.check(), output.Check(r.options.Out)); err != nil {
		return err
	}
	loaded, err := config.Load(r.options.Config)
	if err != nil {
		return err
	}
	r.waivers = loaded.Waivers
	source, err := r.options.source(ctx, stdin)
	if err != nil {
		return err
	}
	about := r.result.Rehearsal
	about.Snapshot.TakenAt = source.TakenAt
	if about.Snapshot.SHA256, err = source.SHA256(); err != nil {
		return err
	}
	if r.model, err = model.Build(source); err != nil {
		return err
	}
	r.autoscaler = source.Autoscaler
	if r.steps, err = r.options.steps(r.model.Nodes); err != nil {
		return err
	}
	r.result.Inputs = r.options.inputs(r.waivers, r.steps)
	if r.options.DryRunReplacements {
		r.console.Say("asking the cluster whether it admits each replacement pod, as a dry run")
		if r.dryRuns, err = dryrun.Ask(ctx, r.options.Kubeconfig, r.options.Context, source.Pods); err != nil {
			return fmt.Errorf("--dry-run-replacements: %w", err)
		}
	}
	if r.releases, err = chooseReleases(ctx, source, r.options, r.console.Say); err != nil {
		return err
	}
	settings, leftOut, err := twin.Configure(ctx, r.releases.programs, source.Flags)
	if err != nil {
		return err
	}
	r.building = twin.Options{Programs: r.releases.programs, Settings: settings}
	r.result.Cluster.Version, r.result.Cluster.Timing = r.releases.programs.Release.String(), settings.Timing
	about.From, about.To, about.Nodes = r.releases.from, r.releases.to, len(r.model.Nodes)
	about.Adjustments, about.Notes = r.model.Adjustments, slices.Concat(r.releases.notes, leftOut, r.model.Assumptions)
	for _, group := range r.model.Groups {
		about.Pods += len(group.Pods)
	}
	if r.options.Kind == reports.Upgrade {
		about.Strategy = r.options.strategyFor(nodeNamed(r.model.Nodes, r.steps[0].name)).String()
	}
	about.Zones = map[string][]string{}
	for _, step := range r.steps {
		about.Steps = append(about.Steps, step.name)
		if r.options.Kind == reports.ZoneLoss {
			about.Zones[step.name] = step.nodes
		}
	}
	return nil
}

// once runs one repeat, on a twin of its own.
func (r *rehearsal) once(ctx context.Context, folder *output.Folder, repeat int) error {
	of := ""
	if r.options.Repeat > 1 {
		of = fmt.Sprintf(" (repeat %d of %d)", repeat+1, r.options.Repeat)
	}
	loading := newPace(r.console)
	r.building.Progress = func(done, total int) { loading.show(done, total, 0, "building the twin"+of) }
	built, err := twin.Build(ctx, r.model, r.building)
	if err != nil {
		return fmt.Errorf("building the twin: %w", err)
	}
	defer func() {
		if err := built.Close(); err != nil {
			r.result.Leftovers = append(r.result.Leftovers, err.Error())
		}
	}()
	if r.options.Keep {
		r.console.Say("The twin is up, and nothing is simulated on it:\n  export KUBECONFIG=" + shellescape.Quote(built.Kubeconfig()) + "\nPress Ctrl-C to remove it.")
		return built.Serve(ctx)
	}
	simulating := newPace(r.console)
	s := &simulation{rehearsal: r, twin: built, history: newHistory(folder, repeat)}
	s.progress = func(done int, what string) {
		simulating.show(done, len(r.steps), (r.options.Repeat-repeat-1)*len(r.steps), what+of)
	}
	return errors.Join(built.RootCause(s.run(ctx)), s.history.flush())
}

func (r *rehearsal) finish(ctx context.Context, folder *output.Folder, failure error) {
	report := &r.result
	report.Interrupted = ctx.Err() != nil
	if failure != nil && !report.Interrupted {
		report.Problems = append(report.Problems, failure.Error())
	}
	if err := tempdir.Sweep(); err != nil {
		report.Leftovers = append(report.Leftovers, err.Error())
	}
	result, err := rules.Apply(output.Saved(folder.Path).ScanHistory)
	if err != nil {
		report.Problems = append(report.Problems, "cannot read the history: "+err.Error())
	}
	result.Fill(report)
	report.Seconds = reports.SecondsOf(time.Since(report.StartedAt))
	finding.Judge(report, r.waivers, time.Now())
	if err := folder.Save(*report); err != nil {
		report.Problems = append(report.Problems, "cannot save the report: "+err.Error())
		report.Verdict = finding.Verdict(*report)
	}
	r.console.Rehearsal(*report, r.options.Out)
}
