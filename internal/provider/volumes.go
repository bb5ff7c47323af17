package provider

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/cinder"
)

// cinderVolumes returns the Cinder id of each volume that has one, by the pod's name for it.
// It refuses a pod that, run without some part of its storage, would lose or misplace data.
func (p *provider) cinderVolumes(ctx context.Context, pod *corev1.Pod) (map[string]string, error) {
	ids := map[string]string{}
	for _, volume := range pod.Spec.Volumes {
		var err error
		switch {
		case volume.Cinder != nil:
			ids[volume.Name] = volume.Cinder.VolumeID
		case volume.PersistentVolumeClaim != nil:
			ids[volume.Name], err = p.claimedVolume(ctx, pod.Namespace, volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			ids[volume.Name], err = p.claimedVolume(ctx, pod.Namespace, pod.Name+"-"+volume.Name)
		case !livesOnNode(volume):
			err = errors.New("it is not in Cinder, and Zun mounts nothing else")
		}
		if err != nil {
			return nil, fmt.Errorf("the volume %s: %w", volume.Name, err)
		}
	}
	for _, container := range allContainers(pod) {
		if len(container.VolumeDevices) > 0 {
			return nil, fmt.Errorf("the volume %s: Zun passes no raw block device", container.VolumeDevices[0].Name)
		}
		for _, mount := range container.VolumeMounts {
			if ids[mount.Name] != "" && mount.SubPath+mount.SubPathExpr != "" {
				return nil, fmt.Errorf("the volume %s: Zun cannot mount a subPath", mount.Name)
			}
		}
	}
	return ids, nil
}

// livesOnNode is true of the volumes that a kubelet would supply itself. A pod runs without them, and is told so.
func livesOnNode(volume corev1.Volume) bool {
	return volume.EmptyDir != nil || volume.HostPath != nil || volume.ConfigMap != nil || volume.Secret != nil ||
		volume.Projected != nil || volume.DownwardAPI != nil || volume.Image != nil
}

func (p *provider) claimedVolume(ctx context.Context, namespace, name string) (string, error) {
	claim, err := p.client.CoreV1().PersistentVolumeClaims(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	// Anyone can write a volume's name into a claim. Only the binding says that it is theirs.
	if claim.Status.Phase != corev1.ClaimBound {
		return "", fmt.Errorf("the claim %s is not bound", name)
	}
	volume, err := p.client.CoreV1().PersistentVolumes().Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	if id := cinder.VolumeID(volume); id != "" {
		return id, nil
	}
	return "", fmt.Errorf("%s is not in Cinder, and Zun mounts nothing else", volume.Name)
}
