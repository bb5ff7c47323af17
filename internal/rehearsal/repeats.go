package rehearsal

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"

	"github.com/shakedown/shakedown/internal/controlplane"
	"github.com/shakedown/shakedown/internal/rehearsal/bulk"
	"github.com/shakedown/shakedown/internal/rehearsal/twin"
)

// repeatAll runs the repeats that were asked for, each on a twin of its own, and then those that their outcome calls for.
func (r *rehearsal) repeatAll(ctx context.Context) error {
	for ctx.Err() == nil && (r.repeats < r.options.Repeat || r.wantsAnotherOrder()) {
		err := r.onTwin(ctx, r.releases, r.settings, func(built *twin.Twin) error {
			if r.options.Keep {
				return r.keep(ctx, built)
			}
			if r.repeats < r.options.Repeat {
				if err := r.newSimulation(built, r.steps).run(ctx); err != nil || r.repeats < r.options.Repeat {
					return err
				}
			}
			return r.explore(ctx, built)
		})
		if question, asked := errors.AsType[*bulk.InQuestion](err); asked && r.parts.questions < mostQuestions {
			r.console.Say(question.Reason + ", so it begins again with more pods moved one by one")
			r.parts.answer(question)
		} else if err != nil {
			return err
		}
	}
	r.control(ctx)
	return nil
}

func (r *rehearsal) onTwin(ctx context.Context, on releases, settings controlplane.Settings, use func(*twin.Twin) error) error {
	r.twins++
	built, err := twin.Build(ctx, r.model, twin.Options{
		Programs: on.programs,
		Settings: settings,
		Bulk:     r.bulkScope(),
		Logs:     filepath.Join(r.logs, fmt.Sprint("twin-", r.twins)),
		Progress: r.showLoading,
	})
	if err != nil {
		return fmt.Errorf("building the twin: %w", err)
	}
	defer func() {
		if err := built.Close(); err != nil {
			r.result.Leftovers = append(r.result.Leftovers, err.Error())
		}
	}()
	return use(built)
}

func (r *rehearsal) keep(ctx context.Context, built *twin.Twin) error {
	kubeconfig := shellescape.Quote(built.Kubeconfig())
	r.console.Say("The twin is up, and nothing is simulated on it:\n  export KUBECONFIG=" + kubeconfig + "\nPress Ctrl-C to remove it.")
	return built.Serve(ctx)
}

func (r *rehearsal) newSimulation(built *twin.Twin, steps []step) *simulation {
	r.repeats++
	return &simulation{
		rehearsal: r,
		twin:      built,
		releases:  r.releases,
		scaling:   newScaling(),
		history:   r.newHistory(),
		steps:     steps,
		progress:  r.newProgress(steps, built.InBulk),
	}
}

// control repeats the rehearsal on the cluster's present release if the target's scheduler failed, to tell whether the target is to blame.
func (r *rehearsal) control(ctx context.Context) {
	if r.trial != nil || r.releases.from == "" || r.releases.from == r.releases.to || ctx.Err() != nil || !r.judge.Result().SchedulerFailed {
		return
	}
	if err := r.runControl(ctx); err != nil {
		about := r.result.Rehearsal
		about.Notes = append(about.Notes, fmt.Sprintf("it is not known whether the scheduler of %s has the same error: %v", r.releases.from, err))
	}
}

func (r *rehearsal) runControl(ctx context.Context) error {
	present, err := chooseReleases(ctx, r.source, Options{}, r.console.Say)
	if err != nil {
		return err
	}
	settings, _, err := twin.Configure(ctx, present.programs, r.model, r.source.Flags)
	if err != nil {
		return err
	}
	return r.onTwin(ctx, present, settings, func(built *twin.Twin) error {
		s := r.newSimulation(built, r.steps)
		s.releases, s.control = present, true
		return s.run(ctx)
	})
}
