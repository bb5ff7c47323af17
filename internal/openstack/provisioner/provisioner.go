// Package provisioner makes a Cinder volume for each PVC of its storage classes, and deletes it again.
package provisioner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/sig-storage-lib-external-provisioner/v13/controller"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/openstack/cinder"
	"github.com/shakedown/shakedown/internal/openstack/keystone"
)

// Name is what a storage class calls this provisioner.
const Name = "cinder.shakedown.test"

const (
	retryAtFirst = 50 * time.Millisecond
	attemptLimit = time.Minute
)

type provisioner struct {
	client  kubernetes.Interface
	cinder  *cinder.Client
	cluster string
	period  time.Duration
}

// Run provisions until ctx ends, in the cloud that the environment names. It never gives up
// on a PVC or a volume, and tries each at least once a period.
func Run(ctx context.Context, client kubernetes.Interface, period, requestTimeout time.Duration) error {
	credentials, err := keystone.Load("")
	if err != nil {
		return err
	}
	session, err := keystone.Login(ctx, credentials, "provisioner", requestTimeout)
	if err != nil {
		return err
	}
	volumes, err := cinder.NewClient(ctx, session)
	if err != nil {
		return err
	}
	cluster, err := objects.ClusterID(ctx, client)
	if err != nil {
		return err
	}
	controller.NewProvisionController(ctx, client, Name, &provisioner{client, volumes, cluster, period},
		controller.LeaderElection(false),
		controller.RateLimiter(workqueue.NewTypedItemExponentialFailureRateLimiter[string](retryAtFirst, period)),
		controller.FailedProvisionThreshold(0),
		controller.FailedDeleteThreshold(0),
		controller.ProvisionTimeout(attemptLimit),
		controller.DeletionTimeout(attemptLimit),
	).Run(ctx)
	return context.Cause(ctx)
}

// Provision finds the volume by name before it creates one, so it is safe to repeat. Whenever one may
// exist it says "in background", and the library then sees it through even if the PVC is deleted.
func (p *provisioner) Provision(ctx context.Context, options controller.ProvisionOptions) (*corev1.PersistentVolume, controller.ProvisioningState, error) {
	request, err := p.request(ctx, options)
	if err != nil {
		return nil, controller.ProvisioningNoChange, err
	}
	existing, err := p.cinder.List(ctx, p.cluster, request.Name)
	if err != nil {
		return nil, controller.ProvisioningNoChange, err
	}
	if len(existing) == 0 {
		_, err := p.cinder.Create(ctx, request)
		if keystone.Refused(err) {
			return nil, controller.ProvisioningFinished, err
		} else if err != nil {
			return nil, controller.ProvisioningInBackground, err
		}
	}
	existing, err = p.settle(ctx, request.Name)
	switch {
	case err != nil || len(existing) == 0:
		return nil, controller.ProvisioningInBackground, cmp.Or(err, errors.New("the volume was deleted before it was ready"))
	case existing[0].Status == cinder.Available:
		return persistentVolume(options, existing[0]), controller.ProvisioningFinished, nil
	default:
		failure := fmt.Errorf("%s left the volume %s in the state %s", keystone.Cinder, existing[0].ID, existing[0].Status)
		return nil, controller.ProvisioningInBackground, errors.Join(failure, p.cinder.Delete(ctx, existing[0].ID))
	}
}

// settle returns the volumes of that name, once none is on its way in or out.
func (p *provisioner) settle(ctx context.Context, name string) (volumes []cinder.Volume, err error) {
	pauses := wait.Backoff{Duration: retryAtFirst, Factor: 1.5, Cap: p.period, Steps: math.MaxInt32}.DelayFunc()
	err = pauses.Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		volumes, err = p.cinder.List(ctx, p.cluster, name)
		return !slices.ContainsFunc(volumes, func(volume cinder.Volume) bool {
			return volume.Status == cinder.Creating || volume.Status == cinder.Deleting
		}), err
	})
	return volumes, err
}

// Delete touches only a volume that it made, and succeeds only once Cinder no longer has it.
func (p *provisioner) Delete(ctx context.Context, persistent *corev1.PersistentVolume) error {
	volumes, err := p.settle(ctx, persistent.Name)
	for _, volume := range volumes {
		err = errors.Join(err, p.cinder.Delete(ctx, volume.ID))
	}
	if err != nil {
		return err
	}
	if volumes, err = p.settle(ctx, persistent.Name); err == nil && len(volumes) > 0 {
		return fmt.Errorf("%s left the volume %s in the state %s", keystone.Cinder, volumes[0].ID, volumes[0].Status)
	}
	return err
}
