package runner

import (
	"context"
	"fmt"
	"io"

	"github.com/shakedown/shakedown/internal/config"
	"github.com/shakedown/shakedown/internal/existing"
	"github.com/shakedown/shakedown/internal/host/tempdir"
	"github.com/shakedown/shakedown/internal/output/console"
)

// CleanupOptions are the flags of "shakedown cleanup".
type CleanupOptions struct{ Kubeconfig, Context, Config string }

// Cleanup returns the exit code. An error means that the request was refused, and nothing was changed.
func Cleanup(ctx context.Context, options CleanupOptions, out io.Writer) (int, error) {
	screen := console.New(out)
	if options == (CleanupOptions{}) {
		if err := tempdir.Sweep(); err != nil {
			screen.Cleanup([]string{err.Error()}, "this machine")
			return ExitLeftovers, nil
		}
		screen.Say("No dead run has a temporary folder on this machine any more.\nNo cluster was looked at: name one with --context.")
		return ExitPassed, nil
	}
	settings, err := config.Load(options.Config)
	if err != nil {
		return ExitBadInput, err
	}
	left, err := existing.Cleanup(ctx, existing.Options{Kubeconfig: options.Kubeconfig, Context: options.Context}, settings, screen.Say)
	switch {
	case err != nil && ctx.Err() != nil:
		return ExitInterrupted, nil
	case err != nil:
		return ExitBadInput, err
	}
	screen.Cleanup(left, fmt.Sprintf("%q", options.Context))
	if len(left) > 0 {
		return ExitLeftovers, nil
	}
	return ExitPassed, nil
}
