package provisioner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/sig-storage-lib-external-provisioner/v13/controller"

	"github.com/shakedown/shakedown/internal/openstack/cinder"
)

// A storage class's parameters.
const (
	// ZoneParameter fixes the zone. Otherwise it is the chosen node's, then the first that the class allows, then Cinder's default.
	ZoneParameter = "availability"
	// KeyParameter is the node label that a volume requires to be its zone. The default is cinder.ZoneKey.
	KeyParameter  = "topologyKey"
	typeParameter = "type"
)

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
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: cinder.Driver, VolumeHandle: volume.ID},
			},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{
					{Key: topologyKey(class), Operator: corev1.NodeSelectorOpIn, Values: []string{volume.AvailabilityZone}},
				},
			}}}},
		},
	}
}
