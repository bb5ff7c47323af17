package existing

import (
	"context"
	"fmt"

	"github.com/shakedown/shakedown/internal/config"
	"github.com/shakedown/shakedown/internal/kubeconfig"
	"github.com/shakedown/shakedown/internal/lease"
)

// Cleanup undoes what a dead run left, tells say of each step, and names what is still left.
// After an error it has changed nothing.
func Cleanup(ctx context.Context, options Options, settings config.Config, say func(string)) (left []string, err error) {
	if err := checkProgram(settings.PowerOn); err != nil {
		return nil, err
	}
	access, err := kubeconfig.Load(options.Kubeconfig, options.Context)
	if err != nil {
		return nil, err
	}
	client, err := connect(access)
	if err != nil {
		return nil, err
	}
	if record, err := lease.Peek(ctx, client); record == nil || err != nil {
		return nil, client.explain(err)
	}
	held, err := lease.Take(ctx, client, holderName("cleanup", newID()), say)
	if err != nil {
		return nil, client.explain(err)
	}
	return newRestorer(client, held, options, settings, say).restoreAndRelease(ctx), nil
}

// Arrive takes the Lease, cleans up after a dead run, and leaves the Lease for Open.
// If something is left, it is named, and the run cannot begin.
func (t *Target) Arrive(ctx context.Context, say func(string)) (left []string, err error) {
	client, err := connect(t.Access)
	if err != nil {
		return nil, err
	}
	held, err := lease.Take(ctx, client, t.Holder, say)
	if err != nil {
		return nil, client.explain(err)
	}
	if len(held.Entries()) > 0 {
		left = newRestorer(client, held, t.Options, t.Settings, func(step string) {
			t.Visit.Recovered = append(t.Visit.Recovered, step)
			say(step)
		}).restore(ctx)
	}
	if len(left) > 0 {
		_ = held.Release(context.WithoutCancel(ctx)) // or it expires
		return left, nil
	}
	return nil, client.explain(held.HandOver(context.WithoutCancel(ctx)))
}

// Sweep is for the end of a run whose worker did not say that it had left. It names what is left.
func (t *Target) Sweep(ctx context.Context) []string {
	client, err := connect(t.Access)
	if err != nil {
		return []string{err.Error()}
	}
	record, err := lease.Peek(ctx, client)
	if err == nil && record == nil {
		return nil
	}
	var held *lease.Held
	if err == nil {
		held, err = lease.Take(ctx, client, t.Holder, func(string) {})
	}
	if err != nil {
		return []string{fmt.Sprintf("all that is in the journal: %v\nto try again: %s", client.explain(err), t.command("shakedown", "cleanup"))}
	}
	return newRestorer(client, held, t.Options, t.Settings, func(string) {}).restoreAndRelease(ctx)
}
