// Package provisioner makes a Cinder volume for each claim of its storage classes, and deletes it again.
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
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/sig-storage-lib-external-provisioner/v13/controller"

	"github.com/shakedown/shakedown/internal/cinder"
	"github.com/shakedown/shakedown/internal/keystone"
	"github.com/shakedown/shakedown/internal/objects"
)

// Name is what a storage class calls this provisioner.
const Name = "cinder.shakedown.test"

// A storage class's parameters.
const (
	// ZoneParameter fixes the zone. Otherwise it is the chosen node's, then the first that the class allows, then Cinder's default.
	ZoneParameter = "availability"
	// KeyParameter is the node label that a volume requires to be its zone. The default is cinder.ZoneKey.
	KeyParameter  = "topologyKey"
	typeParameter = "type"
)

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
// on a claim or a volume, and tries each at least once a period.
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
// exist it says "in background", and the library then sees it through even if the claim is deleted.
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

func (p *provisioner) request(ctx context.Context, options controller.ProvisionOptions) (cinder.Request, error) {
	class, claim := options.StorageClass, options.PVC.Spec
	for parameter := range class.Parameters {
		if known := []string{ZoneParameter, KeyParameter, typeParameter}; !slices.Contains(known, parameter) {
			return cinder.Request{}, fmt.Errorf("the storage class has the unknown parameter %q: use %q", parameter, known)
		}
	}
	if slices.Contains(claim.AccessModes, corev1.ReadWriteMany) || slices.Contains(claim.AccessModes, corev1.ReadOnlyMany) {
		return cinder.Request{}, errors.New("a Cinder volume is for one node: ask for ReadWriteOnce")
	}
	if claim.DataSource != nil || claim.DataSourceRef != nil || claim.Selector != nil {
		return cinder.Request{}, errors.New("only new, empty volumes are made: drop the data source or selector")
	}
	zone, err := p.zone(ctx, class, options.SelectedNodeName)
	size := claim.Resources.Requests.Storage().Value()
	return cinder.Request{
		Cluster: p.cluster, Name: options.PVName, Zone: zone, Type: class.Parameters[typeParameter], Gibibytes: int((size-1)>>30 + 1),
	}, err
}

func (p *provisioner) zone(ctx context.Context, class *storagev1.StorageClass, selectedNode string) (string, error) {
	if zone := class.Parameters[ZoneParameter]; zone != "" {
		return zone, nil
	}
	key := topologyKey(class)
	if selectedNode != "" {
		node, err := p.client.CoreV1().Nodes().Get(ctx, selectedNode, metav1.GetOptions{})
		if err != nil {
			return "", err
		}
		if node.Labels[key] == "" {
			return "", fmt.Errorf("the chosen node %s has no label %s", selectedNode, key)
		}
		return node.Labels[key], nil
	}
	for _, term := range class.AllowedTopologies {
		for _, allowed := range term.MatchLabelExpressions {
			if allowed.Key == key {
				return allowed.Values[0], nil
			}
		}
	}
	return "", nil
}

func topologyKey(class *storagev1.StorageClass) string {
	return cmp.Or(class.Parameters[KeyParameter], cinder.ZoneKey)
}

// persistentVolume requires the zone that Cinder reports, which need not be the one asked for. It has its class's labels.
func persistentVolume(options controller.ProvisionOptions, volume cinder.Volume) *corev1.PersistentVolume {
	class := options.StorageClass
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: options.PVName, Labels: class.Labels},
		Spec: corev1.PersistentVolumeSpec{
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: *resource.NewQuantity(int64(volume.Size)<<30, resource.BinarySI)},
			AccessModes:                   options.PVC.Spec.AccessModes,
			PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
			PersistentVolumeSource:        corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: cinder.Driver, VolumeHandle: volume.ID}},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: topologyKey(class), Operator: corev1.NodeSelectorOpIn, Values: []string{volume.AvailabilityZone}}},
			}}}},
		},
	}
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
