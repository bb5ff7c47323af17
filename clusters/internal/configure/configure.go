// Package configure turns a cluster's options into the settings of its control plane.
package configure

import (
	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/internal/controlplane"
	"github.com/shakedown/shakedown/internal/controlplane/release"
)

// Configure returns the settings of a cluster that runs the release.
func Configure(version release.Release, options clusters.Options) (controlplane.Settings, error) {
	return controlplane.Configure(version, controlplane.Options{
		Profile: options.Timing, SchedulerConfig: options.SchedulerConfig,
		ControllerManagerArgs: options.ControllerManagerArgs, APIServerArgs: options.APIServerArgs,
	})
}
