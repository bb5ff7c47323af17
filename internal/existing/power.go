package existing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/internal/journal"
	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/kube/ready"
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
	var heartbeat heartbeatCheck
	return ready.AwaitEvery(ctx, poll, BootLimit, node+" to boot", func(ctx context.Context) error {
		_, silence := heartbeat.check(ctx, c.client, node)
		return silence
	})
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

// A heartbeatCheck tells a node that is back from one that is down but still marked Ready: only the first renews its Lease.
type heartbeatCheck struct{ first string }

// check returns errSilent until the node is back. It also returns the node, if there is one.
func (p *heartbeatCheck) check(ctx context.Context, client kubernetes.Interface, name string) (*corev1.Node, error) {
	node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, errSilent
	} else if err != nil {
		return nil, err
	}
	heartbeat, err := client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, name, metav1.GetOptions{})
	if ctrlclient.IgnoreNotFound(err) != nil {
		return node, err
	}
	p.first = cmp.Or(p.first, heartbeat.ResourceVersion)
	if heartbeat.ResourceVersion == p.first || !objects.NodeReady(node) {
		return node, errSilent
	}
	return node, nil
}

var errSilent = errors.New("the node is not back")

// powerOn takes the command from the user alone. One from the journal would be anyone's to choose.
func (r *restorer) powerOn(ctx context.Context, entry *journal.Entry) (outcome string, err error) {
	name := entry.Change.Node
	_, commanded := r.begun[entry]
	r.heartbeats[name] = cmp.Or(r.heartbeats[name], &heartbeatCheck{})
	// A cloud may delete the Node of a machine that is only stopped.
	node, silence := r.heartbeats[name].check(ctx, r.client, name)
	switch {
	case silence == nil && commanded:
		return undone, nil
	case silence == nil:
		return notInForce, nil
	case !errors.Is(silence, errSilent) || commanded:
		return "", silence
	case node != nil && !hasCanaryTaint(node):
		return "", fmt.Errorf("%w, and is no canary: %s", silence, byHand)
	case len(r.settings.PowerOn) == 0:
		return "", fmt.Errorf("%w: power it on, or give the --config that has powerOn; if it is gone permanently, %s", silence, byHand)
	}
	if err := switchPower(ctx, "powerOn", r.settings.PowerOn, name); err != nil {
		return "", permanentError{err}
	}
	r.begun[entry] = time.Now()
	return "", silence
}
