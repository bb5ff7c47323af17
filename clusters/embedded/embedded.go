// Package embedded runs a real control plane as child processes, with simulated nodes.
// It needs Linux, but no root and no containers, and it listens on loopback only.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"os"

	"k8s.io/client-go/kubernetes"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/clusters/internal/startup"
	"github.com/shakedown/shakedown/internal/binaries"
	"github.com/shakedown/shakedown/internal/controlplane"
	"github.com/shakedown/shakedown/internal/scratch"
	"github.com/shakedown/shakedown/reports"
)

// Options configure an embedded cluster.
type Options struct {
	clusters.Options
	// Binaries is a folder with kube-apiserver, kube-controller-manager and kube-scheduler.
	// Without it they come from the cache, conda-forge or the official download site.
	Binaries string
}

// A Cluster is a running embedded cluster. It is a clusters.Cluster, PowerSwitch, Silencer and ControlPlane.
type Cluster struct {
	info     clusters.Info
	programs binaries.Set
	settings controlplane.Settings
	client   kubernetes.Interface
	folder   *scratch.Folder
	logs     string

	// life ends when a component dies, with that as its cause, or when the cluster closes.
	life       context.Context
	end        context.CancelCauseFunc
	components map[clusters.Component]*component
	kwok       *kwok
	machines   []*machine
	lendings   int
}

// Start returns a cluster whose controllers are running. It has no nodes until Lend.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	programs, err := binaries.ControlPlane(ctx, options.Kubernetes, options.Binaries, options.Progress)
	if err != nil {
		return nil, err
	}
	settings, err := startup.Configure(programs.Release, options.Options)
	if err != nil {
		return nil, err
	}
	folder, err := scratch.New()
	if err != nil {
		return nil, err
	}
	c := &Cluster{
		info: clusters.Info{
			Cluster:      reports.Cluster{Type: "embedded", SimulatedNodes: true, Timing: settings.Timing},
			Capabilities: []clusters.Capability{clusters.Own, clusters.Power},
			Kubeconfig:   folder.Path(kubeconfigFile),
		},
		programs:   programs,
		settings:   settings,
		folder:     folder,
		components: map[clusters.Component]*component{},
		logs:       cmp.Or(options.Logs, folder.Path("logs")),
	}
	c.life, c.end = context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { c.end(context.Cause(ctx)) })()

	options.Progress("starting the control plane")
	if err := c.start(); err != nil {
		return nil, errors.Join(err, c.Close(ctx))
	}
	return c, nil
}

func (c *Cluster) start() error {
	if err := os.MkdirAll(c.logs, 0o755); err != nil {
		return err
	}
	if err := c.startControlPlane(c.life); err != nil {
		return err
	}
	var err error
	c.kwok, err = startKWOK(c.life, c.client, c.logPath("kwok"))
	return err
}

// Info describes the cluster.
func (c *Cluster) Info() clusters.Info { return c.info }

// Wait blocks until a component dies or ctx ends, and says which.
func (c *Cluster) Wait(ctx context.Context) error { return startup.FirstToEnd(ctx, c.life) }

// Close kills the components and removes their data and credentials.
func (c *Cluster) Close(context.Context) error {
	c.end(errors.New("the cluster was closed"))
	for _, component := range c.components {
		component.kill()
	}
	return c.folder.Remove()
}
