package existing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/internal/journal"
	"github.com/shakedown/shakedown/internal/kube/objects"
)

// podLimit is how long a kubelet gets to confirm that our pods have stopped. One that is dead never will.
const podLimit = 45 * time.Second

// remove succeeds once the object has been seen to be gone.
func (r *restorer) remove(ctx context.Context, entry *journal.Entry) (outcome string, err error) {
	var present bool
	switch object := *entry.Change.Created; object.Kind {
	case journal.Namespace:
		present, err = deleteOurs(ctx, r.client.CoreV1().Namespaces(), object.Name)
		if since, begun := r.begun[entry]; present && begun && time.Since(since) > podLimit {
			err = errors.Join(err, r.forcePods(ctx, object.Name))
		}
	case journal.PriorityClass:
		present, err = deleteOurs(ctx, r.client.SchedulingV1().PriorityClasses(), object.Name)
	case journal.PersistentVolume:
		present, err = deleteOurs(ctx, r.client.CoreV1().PersistentVolumes(), object.Name)
	case journal.Volumes:
		return undone, r.checkVolumesGone(ctx, object.Name)
	default:
		err = permanentError{fmt.Errorf("this release cannot remove a %s", object.Kind)}
	}
	_, begun := r.begun[entry]
	switch {
	case err != nil:
		return "", err
	case present && !begun:
		r.begun[entry] = time.Now()
		fallthrough
	case present:
		return "", errors.New("it was deleted, and is still there")
	case begun:
		return undone, nil
	default:
		return notInForce, nil
	}
}

type deleter[Object metav1.Object] interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (Object, error)
	Delete(ctx context.Context, name string, options metav1.DeleteOptions) error
}

// deleteOurs reports whether there was an object of that name with our label.
func deleteOurs[Object metav1.Object](ctx context.Context, client deleter[Object], name string) (present bool, err error) {
	object, err := client.Get(ctx, name, metav1.GetOptions{})
	switch {
	case err != nil:
		return false, ctrlclient.IgnoreNotFound(err)
	case object.GetLabels()[objects.RunLabel] == "":
		return false, permanentError{fmt.Errorf("it lacks the label %s, so it may be someone else's: delete it yourself if it is not", objects.RunLabel)}
	case object.GetDeletionTimestamp() != nil:
		return true, nil
	default:
		sameObject := metav1.NewUIDPreconditions(string(object.GetUID()))
		return true, ctrlclient.IgnoreNotFound(client.Delete(ctx, name, metav1.DeleteOptions{Preconditions: sameObject}))
	}
}

func (r *restorer) forcePods(ctx context.Context, namespace string) error {
	pods, err := r.client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		err = errors.Join(err, ctrlclient.IgnoreNotFound(r.client.CoreV1().Pods(namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))))
	}
	return err
}

// checkVolumesGone leaves the deleting to their provisioner. Without the object, it would never delete the disk.
func (r *restorer) checkVolumesGone(ctx context.Context, namespace string) error {
	// Until then, a PVC may still get a volume.
	_, err := r.client.CoreV1().Namespaces().Get(ctx, namespace, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		return cmp.Or(err, errors.New("their namespace is still there"))
	}
	var left []string
	err = each(ctx, r.client.CoreV1().PersistentVolumes().List, func(volume *corev1.PersistentVolume) {
		if claim := volume.Spec.ClaimRef; claim != nil && claim.Namespace == namespace {
			left = append(left, volume.Name)
		}
	})
	if err == nil && len(left) > 0 {
		return fmt.Errorf("their provisioner has not deleted %s", strings.Join(left, ", "))
	}
	return err
}
