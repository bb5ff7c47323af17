package existing

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/internal/objects"
	"github.com/shakedown/shakedown/internal/startup"
)

// BootLimit is how long a node may take to return once it has power.
const BootLimit = 15 * time.Minute

// PowerOff runs the user's command.
func (c *Cluster) PowerOff(ctx context.Context, node string) error {
	return switchPower(ctx, "powerOff", c.target.Settings.PowerOff, node)
}

// PowerOn runs the user's command, and returns once the node is back. No window covers a real machine's boot.
func (c *Cluster) PowerOn(ctx context.Context, node string) error {
	if err := switchPower(ctx, "powerOn", c.target.Settings.PowerOn, node); err != nil {
		return err
	}
	var pulse pulse
	return startup.AwaitEvery(ctx, poll, BootLimit, node+" to boot", func(ctx context.Context) error { return pulse.check(ctx, c.client, node) })
}

// switchPower keeps the command's arguments and output out of its error, since either may hold a password.
func switchPower(ctx context.Context, key string, words []string, node string) error {
	if len(words) == 0 {
		return fmt.Errorf("--config has no %s", key)
	}
	command := exec.CommandContext(ctx, words[0], append(slices.Clone(words[1:]), node)...)
	// A script's children must not cut the power after we have given up on it, and restored it.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	if err := command.Run(); err != nil {
		return fmt.Errorf("the %s command failed for %s (%w): run it by hand to see why", key, node, err)
	}
	return nil
}

// A pulse tells a node that is back from one whose death Kubernetes has yet to notice.
type pulse struct{ first string }

func (p *pulse) check(ctx context.Context, client kubernetes.Interface, name string) error {
	node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	heartbeat, err := client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, name, metav1.GetOptions{})
	if ctrlclient.IgnoreNotFound(err) != nil {
		return err
	}
	if p.first == "" {
		p.first = heartbeat.ResourceVersion
	}
	if heartbeat.ResourceVersion == p.first || !objects.NodeReady(node) {
		return errSilent
	}
	return nil
}

var errSilent = errors.New("the node is not back")
