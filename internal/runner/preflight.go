package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/shakedown/shakedown/internal/controlplane/binaries"
	"github.com/shakedown/shakedown/internal/controlplane/release"
	"github.com/shakedown/shakedown/internal/host/container"
	"github.com/shakedown/shakedown/internal/openstack/keystone"
	"github.com/shakedown/shakedown/internal/openstack/project"
	"github.com/shakedown/shakedown/internal/runner/workerapi"
	"github.com/shakedown/shakedown/reports"
)

// chooseCluster settles the type of cluster, and says why. For kind it also returns the engine.
func chooseCluster(ctx context.Context, plan workerapi.Plan) (cluster string, containers container.Engine, why string, err error) {
	switch {
	case plan.Cluster == workerapi.Embedded:
		return workerapi.Embedded, "", "as asked", nil
	case plan.Binaries != "":
		return workerapi.Embedded, "", "since --binaries is given", nil
	}
	containers, err = container.Detect(ctx)
	if plan.Cluster == workerapi.Kind || plan.NodeImage != "" {
		if err != nil {
			err = fmt.Errorf("%w: install or start Docker or Podman, or use --cluster embedded", err)
		}
		return workerapi.Kind, containers, fmt.Sprintf("on %s, as asked", containers), err
	}
	if err != nil {
		return workerapi.Embedded, "", "since there is " + err.Error(), nil
	}
	wanted, err := release.ParseRequest(plan.Kubernetes)
	if err != nil {
		return "", "", "", err
	}
	version, found := containers.PublishedRelease(ctx, wanted)
	if !found {
		return workerapi.Embedded, "", fmt.Sprintf("since %s cannot get %s", containers, container.PublishedImage(wanted)), nil
	}
	return workerapi.Kind, containers, fmt.Sprintf("since %s answers and can get %s", containers, container.PublishedImage(version)), nil
}

// fetch gets the programs or the node image once for all workers, and returns their release.
func (r *run) fetch(ctx context.Context) (release.Release, error) {
	progress := func(stage string) { r.console.Stage(0, stage) }
	defer r.console.Idle(0)
	if r.plan.Cluster == workerapi.Kind {
		image, err := r.engine.NodeImage(ctx, r.plan.Kubernetes, r.plan.NodeImage, progress)
		return image.Release, err
	}
	programs, err := binaries.ControlPlane(ctx, r.plan.Kubernetes, r.plan.Binaries, progress)
	if err != nil {
		return release.Release{}, err
	}
	return programs.Release, checkManagerArgs(ctx, programs, r.plan.ControllerManagerArgs)
}

// checkManagerArgs lets the controller manager itself parse the user's flags.
func checkManagerArgs(ctx context.Context, programs binaries.Set, args []string) error {
	if len(args) == 0 {
		return nil
	}
	complaint, err := exec.CommandContext(ctx, programs.Path(binaries.ControllerManager), append(slices.Clone(args), "--version")...).CombinedOutput()
	if err == nil {
		return nil
	}
	for line := range strings.Lines(string(complaint)) {
		if cause, ok := strings.CutPrefix(strings.TrimSpace(line), "Error: "); ok {
			err = errors.New(cause)
		}
	}
	return fmt.Errorf("--controller-manager-arg: %w: see %s --help", err, programs.Path(binaries.ControllerManager))
}

// connectCloud checks a cloud that the user named, so that its trouble is not mistaken for the cluster's.
func (r *run) connectCloud(ctx context.Context) error {
	if r.plan.OpenStack == "" {
		return nil
	}
	credentials, err := keystone.Load(r.plan.OpenStack)
	if err == nil {
		r.project, err = project.Open(ctx, credentials, r.plan.Config.Timing.OpenStackOperation.Seconds.Duration())
	}
	if err != nil {
		return fmt.Errorf("--openstack: %w", err)
	}
	if r.report.OpenStack != nil {
		*r.report.OpenStack = r.project.Describe()
	}
	return nil
}

// preflight does all that may still refuse the run.
func (r *run) preflight(ctx context.Context) error {
	if err := r.connectCloud(ctx); err != nil {
		return err
	}
	cluster, containers, why, err := chooseCluster(ctx, r.plan)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	r.plan.Cluster, r.engine = cluster, containers
	r.report.Cluster = reports.Cluster{Type: cluster, SimulatedNodes: cluster == workerapi.Embedded}
	r.console.Say(fmt.Sprintf("cluster: %s, %s", cluster, why))
	if r.report.OpenStack != nil {
		r.console.Say("openstack: " + r.report.OpenStack.String())
	}

	version, err := r.fetch(ctx)
	if err != nil {
		return err
	}
	wanted, _ := release.ParseRequest(r.plan.Kubernetes) // plan has refused a bad one
	if choice := wanted.Explain(version); choice != "" && r.plan.Binaries == "" && r.plan.NodeImage == "" {
		r.console.Say(choice)
	}
	r.plan.Kubernetes, r.report.Cluster.Version = version.Number(), version.String()
	return checkControlPlane(r.plan, version)
}
