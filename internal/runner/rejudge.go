package runner

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/shakedown/shakedown/internal/config"
	"github.com/shakedown/shakedown/internal/console"
	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/output"
	"github.com/shakedown/shakedown/internal/slo"
	"github.com/shakedown/shakedown/reports"
)

// RejudgeOptions are the argument and flags of "shakedown report".
type RejudgeOptions struct{ Folder, Config, Out string }

// Rejudge judges a saved run or rehearsal again, and leaves its folder as it is. It returns the exit code.
// An error means that the request was refused.
func Rejudge(options RejudgeOptions, out io.Writer) (int, error) {
	saved, screen := output.Saved(options.Folder), console.New(out)
	report, err := saved.Report()
	if err != nil {
		return ExitBadInput, err
	}
	judge, show := options.judgeRun, screen.Summary
	if report.Rehearsal != nil {
		judge, show = options.judgeRehearsal, screen.Rehearsal
	}
	if err := judge(&report); err != nil {
		return ExitBadInput, err
	}
	if options.Out != "" {
		if err := saved.CopyWith(report, options.Out); err != nil {
			return ExitBadInput, err
		}
	}
	show(report, cmp.Or(options.Out, options.Folder))
	// 130 is for this command's own interruption.
	report.Interrupted = false
	return ExitCode(report), nil
}

func (o RejudgeOptions) judgeRun(report *reports.Report) error {
	loaded, err := o.load(*report)
	if err != nil {
		return err
	}
	// With no limit in the file, those that the run was held against stay.
	limits := loaded.Limits
	if len(limits) == 0 {
		limits = slo.LimitsOf(report.SLOs)
	}
	// Every spec may have passed in a run that was killed, or is going on, before its clean-up.
	if report.Verdict == reports.Inconclusive && verdict(*report) == reports.Pass {
		report.Problems = append(report.Problems, "the run has not come to its end")
	}
	for _, problem := range requiredSkips(*report, loaded.Require) {
		if !slices.Contains(report.Problems, problem) {
			report.Problems = append(report.Problems, problem)
		}
	}
	if err := output.Saved(o.Folder).ReadHistory(func(history io.Reader) error { return assess(report, history, limits) }); err != nil {
		return err
	}
	report.Verdict = verdict(*report)
	return nil
}

func (o RejudgeOptions) judgeRehearsal(report *reports.Report) error {
	// No waiver may lift a doubt that the report's own content does not explain.
	if report.Verdict == reports.Inconclusive && finding.Verdict(*report) == reports.Pass {
		report.Problems = append(report.Problems, "the rehearsal has not come to its end")
	}
	if o.Config == "" {
		finding.JudgeAsRecorded(report, time.Now())
		return nil
	}
	loaded, err := config.Load(o.Config)
	if err != nil {
		return fmt.Errorf("--config: %w", err)
	}
	finding.Judge(report, loaded.Waivers, time.Now())
	return nil
}

// load returns a configuration that can be held against the run. Without --config it is empty.
func (o RejudgeOptions) load(report reports.Report) (loaded config.Config, err error) {
	if o.Config == "" {
		return loaded, nil
	}
	if loaded, err = config.Load(o.Config); err != nil {
		return loaded, fmt.Errorf("--config: %w", err)
	}
	// A spec stops at its first missed window, so other windows would need a history that was never recorded.
	if conflict := loaded.Conflict(report.Cluster.Timing); conflict != "" {
		return loaded, fmt.Errorf("--config: %s: %s: a saved run keeps its windows, so drop that key or run again", o.Config, conflict)
	}
	return loaded, checkRequired(loaded.Require)
}
