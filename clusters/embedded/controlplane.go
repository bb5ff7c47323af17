package embedded

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/clusters/internal/startup"
	"github.com/shakedown/shakedown/internal/controlplane"
	"github.com/shakedown/shakedown/internal/objects"
)

const (
	loopback      = "127.0.0.1"
	schedulerFile = "scheduler.json"
	startLimit    = 2 * time.Minute
)

// Components run in the private folder, so their flags name its files by relative paths.
func (c *Cluster) startControlPlane(ctx context.Context) error {
	if err := c.startEtcd(ctx); err != nil {
		return err
	}
	if err := c.startAPIServer(ctx); err != nil {
		return err
	}
	return c.startControllers(ctx)
}

func (c *Cluster) startEtcd(ctx context.Context) error {
	if err := c.spawn(clusters.Etcd, "", etcdRole); err != nil {
		return err
	}
	return startup.Await(ctx, startLimit, "etcd", func(context.Context) error {
		_, err := os.Stat(c.folder.Path(etcdSocket))
		return err
	})
}

func (c *Cluster) startAPIServer(ctx context.Context) error {
	port, release, err := reservePort()
	if err != nil {
		return fmt.Errorf("reserving a port: %w", err)
	}
	// It is held for the cluster's life, so that a killed API server gets it back.
	context.AfterFunc(c.life, release)
	if err := writeCredentials(c.folder, port); err != nil {
		return err
	}
	if c.info.Config, c.client, err = startup.Connect(c.info.Kubeconfig); err != nil {
		return err
	}
	if err := c.spawnComponent(clusters.APIServer, c.settings.APIServer.With(controlplane.Flags{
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
	if err := c.awaitAPIServer(ctx); err != nil {
		return err
	}
	version, err := c.client.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	c.info.Version = version.GitVersion
	return nil
}

func (c *Cluster) awaitAPIServer(ctx context.Context) error {
	return startup.Await(ctx, startLimit, "the API server", func(ctx context.Context) error { return objects.APIServerReady(ctx, c.client) })
}

func (c *Cluster) startControllers(ctx context.Context) error {
	unlisted := controlplane.Flags{"secure-port": "0", "bind-address": loopback}
	if err := c.spawnComponent(clusters.ControllerManager, unlisted.With(controlplane.Flags{
		"kubeconfig":                       kubeconfigFile,
		"service-account-private-key-file": signingKeyFile,
		"root-ca-file":                     certificateFile,
		"flex-volume-plugin-dir":           "volume-plugins", // the default is a system folder, which it would create
	}).With(c.settings.ControllerManager)); err != nil {
		return err
	}
	config, err := c.settings.Scheduler.Render(kubeconfigFile)
	if err != nil {
		return err
	}
	if err := c.folder.Write(schedulerFile, config); err != nil {
		return err
	}
	if err := c.spawnComponent(clusters.Scheduler, unlisted.With(controlplane.Flags{"config": schedulerFile})); err != nil {
		return err
	}
	// No controller acts before all have been started, so one's work vouches for the rest.
	return startup.Await(ctx, startLimit, "the controller manager", func(ctx context.Context) error {
		_, err := c.client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

func (c *Cluster) spawnComponent(name clusters.Component, flags controlplane.Flags) error {
	path := c.programs.Path(string(name))
	return c.spawn(name, path, append([]string{path}, flags.Args()...)...)
}
