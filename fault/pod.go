package fault

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/internal/journal"
)

// KillPod deletes a pod with a second's notice, as "kubectl delete --now" does. Its kubelet still has to
// confirm that it stopped. There is nothing to undo: only the pod's controller can replace it.
func KillPod(namespace, name string) Fault {
	return Fault{
		name:        fmt.Sprintf("kill the pod %s/%s", namespace, name),
		findTargets: at(journal.Change{}),
		inject: func(ctx context.Context, i *Injector, _ string, _ []journal.Change) error {
			pods := i.client.CoreV1().Pods(namespace)
			before, err := pods.Get(ctx, name, metav1.GetOptions{})
			if apierrors.IsNotFound(err) || err == nil && before.DeletionTimestamp != nil {
				return fmt.Errorf("%w: it is gone, or going already", ErrNoEffect)
			}
			if err != nil {
				return err
			}
			now := metav1.DeleteOptions{GracePeriodSeconds: new(int64(1)), Preconditions: &metav1.Preconditions{UID: &before.UID}}
			if err := pods.Delete(ctx, name, now); err != nil {
				return err
			}
			after, err := pods.Get(ctx, name, metav1.GetOptions{})
			if err == nil && after.UID == before.UID && after.DeletionTimestamp == nil {
				return ErrNoEffect
			}
			return ctrlclient.IgnoreNotFound(err)
		},
	}
}
