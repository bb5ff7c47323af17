package fault

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/internal/journal"
)

// Kubelets and controllers write to nodes too, so losing a race is routine.
var onConflict = wait.Backoff{Steps: 20, Duration: 5 * time.Millisecond, Factor: 1.2, Jitter: 0.5}

// A plan returns what to change, given the node as it is.
type plan func(*corev1.Node) []journal.Change

func edit(name, node string, plan plan) Fault {
	return Fault{name: name, aim: at(journal.Change{Node: node}), strike: func(ctx context.Context, i *Injector, name string, _ []journal.Change) error {
		return i.editNode(ctx, name, node, plan)
	}}
}

func (i *Injector) editNode(ctx context.Context, name, node string, plan plan) error {
	return retry.RetryOnConflict(onConflict, func() error {
		before, err := i.client.CoreV1().Nodes().Get(ctx, node, metav1.GetOptions{})
		if err != nil {
			return err
		}
		changes := slices.DeleteFunc(plan(before), func(change journal.Change) bool { return change.Holds(before) })
		if len(changes) == 0 {
			return ErrNoEffect
		}
		entries := i.journal.Write(name, changes...)
		wanted := before.DeepCopy()
		for _, change := range changes {
			change.Apply(wanted)
		}
		after, err := i.patch(ctx, before, wanted)
		if apierrors.IsConflict(err) {
			i.journal.Strike(entries...)
		}
		if err != nil {
			return err
		}
		// An admission webhook can drop a change and still report success.
		if slices.ContainsFunc(changes, func(change journal.Change) bool { return !change.Holds(after) }) {
			return ErrNoEffect
		}
		return nil
	})
}

func (i *Injector) restoreNode(ctx context.Context, change journal.Change) (reverted bool, err error) {
	err = retry.RetryOnConflict(onConflict, func() error {
		before, err := i.client.CoreV1().Nodes().Get(ctx, change.Node, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if wanted := before.DeepCopy(); change.Revert(wanted) {
			_, err = i.patch(ctx, before, wanted)
			reverted = err == nil
		}
		return err
	})
	return reverted, ctrlclient.IgnoreNotFound(err)
}

// patch sends the difference alone, and fails with a conflict if the node has changed since before.
func (i *Injector) patch(ctx context.Context, before, wanted *corev1.Node) (*corev1.Node, error) {
	patch := ctrlclient.MergeFromWithOptions(before, ctrlclient.MergeFromWithOptimisticLock{})
	data, err := patch.Data(wanted)
	if err != nil {
		return nil, err
	}
	return i.client.CoreV1().Nodes().Patch(ctx, before.Name, patch.Type(), data, metav1.PatchOptions{})
}
