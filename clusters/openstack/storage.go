package openstack

import (
	"context"
	"errors"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/host/process"
	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/kube/ready"
	"github.com/shakedown/shakedown/internal/openstack/provisioner"
)

const (
	provisionerRole = "shakedown-provisioner"
	// storageLabel is on our storage classes, and passes from them to their volumes.
	storageLabel = objects.Prefix + "cinder"
)

// The provisioner has a process of its own because its library writes to client-go's global scheme, with no lock.
func init() {
	process.Role(provisionerRole, func(args []string) error {
		flags := pflag.NewFlagSet(provisionerRole, pflag.ExitOnError)
		kubeconfig, period, timeout := flags.String("kubeconfig", "", ""), flags.Duration("sync-period", 0, ""), flags.Duration("request-timeout", 0, "")
		_ = flags.Parse(args)
		_, client, err := ready.Connect(*kubeconfig)
		if err != nil {
			return err
		}
		return provisioner.Run(context.Background(), client, *period, *timeout)
	})
}

// A StorageClass says how volumes are made. Its zero value binds at once, in Cinder's default zone.
type StorageClass struct {
	Zone string
	// ZoneKey is the node label that must name the volume's zone. The default is cinder-csi-plugin's.
	ZoneKey string
	// WaitForConsumer makes the volume in the zone of the node that its first pod is given.
	WaitForConsumer bool
	// Retain keeps the volume when its PVC is deleted, until Release.
	Retain bool
}

// AddStorageClass creates a class with a provisioner behind it, and returns its name.
func (c *Cluster) AddStorageClass(ctx context.Context, wanted StorageClass) (string, error) {
	if c.provisioner == nil {
		var err error
		if c.provisioner, err = c.spawn("provisioner", provisionerRole); err != nil {
			return "", err
		}
	}
	class := &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{GenerateName: "cinder-", Labels: map[string]string{storageLabel: "true"}},
		Provisioner: provisioner.Name,
		Parameters:  map[string]string{provisioner.ZoneParameter: wanted.Zone, provisioner.KeyParameter: wanted.ZoneKey},
	}
	if wanted.WaitForConsumer {
		class.VolumeBindingMode = new(storagev1.VolumeBindingWaitForFirstConsumer)
	}
	if wanted.Retain {
		class.ReclaimPolicy = new(corev1.PersistentVolumeReclaimRetain)
	}
	class, err := c.client.StorageV1().StorageClasses().Create(ctx, class, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return class.Name, nil
}

func (c *Cluster) deleteStorage(ctx context.Context) error {
	ours := metav1.ListOptions{LabelSelector: storageLabel}
	return errors.Join(
		c.client.StorageV1().StorageClasses().DeleteCollection(ctx, metav1.DeleteOptions{}, ours),
		c.client.CoreV1().PersistentVolumes().DeleteCollection(ctx, metav1.DeleteOptions{}, ours),
	)
}
