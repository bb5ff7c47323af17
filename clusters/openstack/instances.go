package openstack

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/internal/controlplane"
	"github.com/shakedown/shakedown/internal/host/process"
	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/kube/ready"
	"github.com/shakedown/shakedown/internal/openstack/virtualkubelet"
)

const (
	instanceRole = "shakedown-virtual-kubelet"
	nodeLimit    = time.Minute
)

// Any program that links this package becomes "shakedown virtual-kubelet" when it is started under that role's name.
func init() {
	process.Role(instanceRole, func(args []string) error {
		var options virtualkubelet.Options
		flags := pflag.NewFlagSet(instanceRole, pflag.ExitOnError)
		options.AddFlags(flags)
		_ = flags.Parse(args)
		instance, err := virtualkubelet.Connect(context.Background(), options)
		if err != nil {
			return err
		}
		return instance.Run(context.Background(), slog.Default())
	})
}

// An instance is one virtual kubelet. Its process is nil while it has no power.
type instance struct {
	node, zone string
	process    *process.Process
}

// instancesStarted keeps node names new, so that nothing a controller remembers carries over.
var instancesStarted atomic.Int64

// StartInstance runs a virtual kubelet, and returns the name of its node once that can take pods.
// With no zone, the node has no zone labels and Zun chooses among all its hosts.
func (c *Cluster) StartInstance(ctx context.Context, zone string) (string, error) {
	started := &instance{node: fmt.Sprint("virtual-", instancesStarted.Add(1)), zone: zone}
	c.instances = append(c.instances, started)
	if err := c.boot(started); err != nil {
		return "", err
	}
	return started.node, ready.Await(ctx, nodeLimit, started.node, func(ctx context.Context) error {
		node, err := c.client.CoreV1().Nodes().Get(ctx, started.node, metav1.GetOptions{})
		if err == nil && (!objects.NodeReady(node) || len(node.Spec.Taints) > 1) {
			return fmt.Errorf("it is not Ready for pods: its taints are %v", node.Spec.Taints)
		}
		return err
	})
}

// instance returns nil unless the node is a virtual one.
func (c *Cluster) instance(node string) *instance {
	if i := slices.IndexFunc(c.instances, func(instance *instance) bool { return instance.node == node }); i >= 0 {
		return c.instances[i]
	}
	return nil
}

func (c *Cluster) boot(i *instance) (err error) {
	lease := controlplane.LeaseDuration(c.Info().Timing)
	i.process, err = c.spawn(i.node, instanceRole, "--provider", "openstack", "--nodename", i.node, "--zone", i.zone, "--lease-duration", lease.String())
	return err
}

func (i *instance) kill() {
	if i.process != nil {
		i.process.Kill()
		i.process = nil
	}
}

// deleteNode also deletes the add-ons' pods on it, which Kubernetes would collect only a minute later.
func (c *Cluster) deleteNode(ctx context.Context, node string) error {
	core := c.client.CoreV1()
	if err := core.Nodes().Delete(ctx, node, metav1.DeleteOptions{}); ctrlclient.IgnoreNotFound(err) != nil {
		return err
	}
	return ready.Await(ctx, nodeLimit, "the pods of "+node+" to go", func(ctx context.Context) error {
		pods, err := core.Pods(corev1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
		if err != nil {
			return err
		}
		for _, pod := range pods.Items {
			err = errors.Join(err, fmt.Errorf("%s was still there", pod.Name), core.Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0)))
		}
		return err
	})
}
