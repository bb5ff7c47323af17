package virtualkubelet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/openstack/cinder"
)

// errUnsafe is in the errors about storage that Zun would lose, misplace or damage.
var errUnsafe = errors.New("cannot be given to Zun")

// cinderVolumes returns the Cinder id of each volume that has one, by the pod's name for it.
func (p *provider) cinderVolumes(ctx context.Context, pod *corev1.Pod) (map[string]string, error) {
	ids := map[string]string{}
	for _, volume := range pod.Spec.Volumes {
		if livesOnNode(volume) {
			continue
		}
		source, err := p.sourceOf(ctx, pod, volume)
		if err != nil {
			return nil, fmt.Errorf("the volume %s: %w", volume.Name, err)
		}
		if danger := dangerTo(pod, volume.Name, source); danger != "" {
			return nil, fmt.Errorf("the volume %s %w: %s", volume.Name, errUnsafe, danger)
		}
		ids[volume.Name] = source.ID
	}
	return ids, nil
}

func dangerTo(pod *corev1.Pod, volume string, source cinder.Source) string {
	switch {
	case source.ID == "":
		return "it is not in Cinder"
	case source.FSType != "" && source.FSType != "ext4":
		return "it holds " + source.FSType + ", and Zun formats what it cannot mount as ext4"
	case source.ReadOnly:
		return "it is read-only, and Zun would mount it for writing"
	}
	for _, container := range allContainers(pod) {
		if slices.ContainsFunc(container.VolumeDevices, func(device corev1.VolumeDevice) bool { return device.Name == volume }) {
			return "it is a raw device, which Zun would format"
		}
		if slices.ContainsFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool {
			return mount.Name == volume && mount.SubPath+mount.SubPathExpr != ""
		}) {
			return "it is mounted with a subPath"
		}
	}
	return ""
}

// livesOnNode is true of the volumes that a kubelet would supply itself. A pod runs without them, and is told so.
func livesOnNode(volume corev1.Volume) bool {
	return volume.EmptyDir != nil || volume.HostPath != nil || volume.ConfigMap != nil || volume.Secret != nil ||
		volume.Projected != nil || volume.DownwardAPI != nil || volume.Image != nil
}

func (p *provider) sourceOf(ctx context.Context, pod *corev1.Pod, volume corev1.Volume) (cinder.Source, error) {
	switch {
	case volume.Cinder != nil:
		return cinder.Source{ID: volume.Cinder.VolumeID, FSType: volume.Cinder.FSType, ReadOnly: volume.Cinder.ReadOnly}, nil
	case volume.PersistentVolumeClaim != nil:
		source, err := p.claimed(ctx, pod.Namespace, volume.PersistentVolumeClaim.ClaimName)
		source.ReadOnly = source.ReadOnly || volume.PersistentVolumeClaim.ReadOnly
		return source, err
	case volume.Ephemeral != nil:
		return p.claimed(ctx, pod.Namespace, pod.Name+"-"+volume.Name)
	default:
		return cinder.Source{}, nil
	}
}

func (p *provider) claimed(ctx context.Context, namespace, name string) (cinder.Source, error) {
	claim, err := p.client.CoreV1().PersistentVolumeClaims(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return cinder.Source{}, err
	}
	// Anyone can write a volume's name into a PVC. Only the binding says that it is theirs.
	if claim.Status.Phase != corev1.ClaimBound {
		return cinder.Source{}, fmt.Errorf("the PersistentVolumeClaim %s is not bound", name)
	}
	volume, err := p.client.CoreV1().PersistentVolumes().Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{})
	if err != nil {
		return cinder.Source{}, err
	}
	return cinder.SourceOf(volume), nil
}
