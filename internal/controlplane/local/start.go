package local

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/controlplane"
	"github.com/shakedown/shakedown/internal/controlplane/binaries"
	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/kube/ready"
)

const (
	loopback      = "127.0.0.1"
	schedulerFile = "scheduler.json"
	startLimit    = 2 * time.Minute
)

func (p *Plane) startEtcd(ctx context.Context) error {
	if err := p.spawn(etcdComponent, "", etcdRole); err != nil {
		return err
	}
	return ready.Await(ctx, startLimit, "etcd", func(context.Context) error {
		_, err := os.Stat(p.folder.Path(etcdSocket))
		return err
	})
}

func (p *Plane) startAPIServer(ctx context.Context) error {
	port, release, err := reservePort()
	if err != nil {
		return fmt.Errorf("reserving a port: %w", err)
	}
	// It is held for the cluster's life, so that a killed API server gets it back.
	context.AfterFunc(p.life, release)
	if err := writeCredentials(p.folder, port); err != nil {
		return err
	}
	if p.Config, p.Client, err = ready.Connect(p.Kubeconfig()); err != nil {
		return err
	}
	if err := p.spawnComponent(binaries.APIServer, p.settings.APIServer.With(controlplane.Flags{
		"etcd-servers":                     etcdURL.String(),
		"bind-address":                     loopback,
		"advertise-address":                loopback,
		"secure-port":                      strconv.Itoa(port),
		"endpoint-reconciler-type":         "none", // it refuses a loopback address
		"kubelet-preferred-address-types":  "InternalIP",
		"service-cluster-ip-range":         "10.96.0.0/16",
		"tls-cert-file":                    certificateFile,
		"tls-private-key-file":             servingKeyFile,
		"token-auth-file":                  tokensFile,
		"anonymous-auth":                   "false",
		"authorization-mode":               "RBAC",
		"service-account-issuer":           "https://kubernetes.default.svc",
		"service-account-key-file":         signingKeyFile,
		"service-account-signing-key-file": signingKeyFile,
		"allow-privileged":                 "true",
		"enable-priority-and-fairness":     "false", // every client is exempt from it anyway
		"profiling":                        "false",
	})); err != nil {
		return err
	}
	if err := p.awaitAPIServer(ctx); err != nil {
		return err
	}
	version, err := p.Client.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	p.Version = version.GitVersion
	return nil
}

func (p *Plane) awaitAPIServer(ctx context.Context) error {
	return ready.Await(ctx, startLimit, "the API server", func(ctx context.Context) error { return objects.APIServerReady(ctx, p.Client) })
}

// StartControllers starts the controller manager and the scheduler, and returns once the controllers act.
func (p *Plane) StartControllers(ctx context.Context) error {
	ctx, cancel := ready.While(ctx, p.life)
	defer cancel(nil)
	unlisted := controlplane.Flags{"secure-port": "0", "bind-address": loopback}
	if err := p.spawnComponent(binaries.ControllerManager, unlisted.With(controlplane.Flags{
		"kubeconfig":                       kubeconfigFile,
		"service-account-private-key-file": signingKeyFile,
		"root-ca-file":                     certificateFile,
		"flex-volume-plugin-dir":           "volume-plugins", // the default is a system folder, which it would create
	}).With(p.settings.ControllerManager)); err != nil {
		return err
	}
	config, err := p.settings.Scheduler.Render(kubeconfigFile)
	if err != nil {
		return err
	}
	if err := p.folder.Write(schedulerFile, config); err != nil {
		return err
	}
	if err := p.spawnComponent(binaries.Scheduler, unlisted.With(controlplane.Flags{"config": schedulerFile}).With(p.settings.SchedulerFlags)); err != nil {
		return err
	}
	// No controller acts before all have been started, so one's work vouches for the rest.
	return ready.Await(ctx, startLimit, "the controller manager", func(ctx context.Context) error {
		_, err := p.Client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

// Components run in the private folder, so their flags name its files by relative paths.
func (p *Plane) spawnComponent(name string, flags controlplane.Flags) error {
	path := p.programs.Path(name)
	return p.spawn(name, path, append([]string{path}, flags.Args()...)...)
}
