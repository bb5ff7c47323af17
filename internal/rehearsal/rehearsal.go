// Package rehearsal simulates an upgrade or a loss on a twin of a cluster, and records its history.
// The findings follow from that history, by the rules in finding/rules. A check is a rehearsal that ends before the twin.
package rehearsal

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"time"

	"github.com/shakedown/shakedown/internal/check"
	"github.com/shakedown/shakedown/internal/config"
	"github.com/shakedown/shakedown/internal/controlplane"
	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/finding/rules"
	"github.com/shakedown/shakedown/internal/host/tempdir"
	"github.com/shakedown/shakedown/internal/output"
	"github.com/shakedown/shakedown/internal/output/console"
	"github.com/shakedown/shakedown/internal/output/provenance"
	"github.com/shakedown/shakedown/internal/rehearsal/autoscaler"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/internal/rehearsal/platform"
	"github.com/shakedown/shakedown/internal/snapshot"
	"github.com/shakedown/shakedown/reports"
)

type rehearsal struct {
	options Options
	console *console.Console

	// These are read from the user's files. patched is the snapshot after the patches, and source that with any extra nodes.
	config          config.Config
	placement       *controlplane.Placement
	patched, source *snapshot.Snapshot
	patchedSHA256   string
	// givenFixes has the text of each --patch that is a file of the output folder.
	givenFixes map[string][]byte

	checked     check.Result
	dryRuns     []reports.DryRun
	model       *model.Model
	releases    releases
	steps       []step
	parts       parts
	pools       platform.Pools
	poolOf      map[string]*platform.Pool
	autoscalers autoscaler.Groups
	settings    controlplane.Settings
	// folder is nil in a trial of fixes, and trial in any other rehearsal.
	folder *output.Folder
	trial  *trialOf
	logs   string
	// judge has seen all of the history that has been written.
	judge rules.Running
	// twins and simulations count those that have been begun. repeats leaves out the simulations that were abandoned.
	twins, simulations, repeats int
	soFar                       soFar
	pace                        pace
	// scaledUpLike has the snapshot's node that each node of an autoscaler's was modelled on, in any repeat.
	scaledUpLike []string
	// drawnAt is when the progress line was last shown.
	drawnAt time.Time

	result reports.Report
}

func newRehearsal(options Options, screen *console.Console) *rehearsal {
	return &rehearsal{options: options, console: screen, result: reports.Report{
		SchemaVersion: reports.SchemaVersion, Verdict: reports.Inconclusive, StartedAt: time.Now(), Tool: provenance.Tool(),
		Cluster: reports.Cluster{Type: "twin", SimulatedNodes: true}, Specs: []reports.Spec{}, Findings: []reports.Finding{},
		Rehearsal: &reports.Rehearsal{Drill: options.Kind, FailOn: options.FailOn, Steps: []string{}},
	}}
}

// Run returns the report, which it has saved and shown. An error means that the request was refused, and nothing was written.
func Run(ctx context.Context, options Options, stdin io.Reader, out io.Writer) (reports.Report, error) {
	r := newRehearsal(options, console.New(out))
	unprepared := r.prepare(ctx, stdin)
	if unprepared != nil && ctx.Err() == nil && !r.checksRuleOutAGo() {
		return r.result, unprepared
	}
	folder, err := output.Open(options.Out, r.console.Say)
	if err != nil {
		return r.result, err
	}
	defer func() { _ = folder.Close() }()
	r.folder, r.logs = folder, filepath.Join(folder.Path, "logs")
	if err := errors.Join(r.saveFixes(nil), folder.SaveUnfinished(r.result)); err != nil {
		return r.result, err
	}
	began := time.Now()
	r.finish(ctx, r.perform(ctx, unprepared))
	r.prove(ctx, time.Since(began))
	return r.result, nil
}

func (r *rehearsal) finish(ctx context.Context, failure error) {
	report := &r.result
	report.Interrupted = ctx.Err() != nil
	if failure != nil && !report.Interrupted {
		report.Problems = append(report.Problems, failure.Error())
	}
	if err := tempdir.Sweep(); err != nil {
		report.Leftovers = append(report.Leftovers, err.Error())
	}
	if err := r.recordForeseen(); err != nil {
		report.Problems = append(report.Problems, err.Error())
	}
	r.conclude()
	if r.model != nil {
		report.Rehearsal.Managers = r.outcome().Managers()
		finding.Annotate(report)
	}
	if err := r.folder.Save(*report); err != nil {
		report.Problems = append(report.Problems, "cannot save the report: "+err.Error())
		report.Verdict = finding.Verdict(*report)
		r.options.Out = "" // there is no report in it to point to
	}
	r.console.Rehearsal(*report, r.options.Out)
}

// conclude gives the report its findings and its verdict.
func (r *rehearsal) conclude() {
	r.judge.Result().Fill(&r.result)
	r.result.Seconds = reports.SecondsOf(time.Since(r.result.StartedAt))
	finding.Judge(&r.result, r.config.Waivers, time.Now())
}
