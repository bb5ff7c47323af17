package replay

import (
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/reports"
)

// VolumesOf returns the PersistentVolume of each of the pod's claims, with nil for a claim that is not bound.
func (c *Cluster) VolumesOf(pod *Pod) (volumes []*reports.Volume) {
	for _, claim := range pod.Demands.Claims {
		volumes = append(volumes, c.volumes[pod.Namespace+"/"+claim])
	}
	return volumes
}

// HasLocalVolume reports whether any of the pod's volumes is on one node's own disk.
func (c *Cluster) HasLocalVolume(pod *Pod) bool {
	return slices.ContainsFunc(c.VolumesOf(pod), IsLocal)
}

// IsLocal reports whether the volume is bound, and on one node's own disk.
func IsLocal(volume *reports.Volume) bool { return volume != nil && volume.Local }

// lostVolumeOf returns a volume of the pod that attaches anywhere, and has all its data on the lost nodes, or nil.
func (c *Cluster) lostVolumeOf(pod *Pod) *reports.Volume {
	if c.Loss == nil {
		return nil
	}
	survives := func(node string) bool { return !c.Loss.Has(node) }
	for _, volume := range c.VolumesOf(pod) {
		if volume != nil && len(volume.DataOn) > 0 && !slices.ContainsFunc(volume.DataOn, survives) {
			return volume
		}
	}
	return nil
}

// checkLostVolumes looks again at each pod, when a loss begins or is undone.
func (c *Cluster) checkLostVolumes() {
	for _, pod := range c.claiming {
		if pod.LostVolume != c.lostVolumeOf(pod) {
			recorded := pod.Pod
			recorded.Ready = pod.recordedReady
			c.applyPod(recorded)
		}
	}
}

// Reaches reports whether all the pod's volumes can be had on the node.
func (c *Cluster) Reaches(pod *Pod, node *corev1.Node) bool {
	return !slices.ContainsFunc(c.VolumesOf(pod), func(volume *reports.Volume) bool { return !attachable(volume, node) })
}

func attachable(volume *reports.Volume, node *corev1.Node) bool {
	if volume == nil || !Selects(&reports.Demands{NodeAffinity: volume.NodeAffinity}, node) {
		return false
	}
	zone := objects.Zone(node)
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone} {
		zones := volume.Labels[key]
		if zones != "" && zone != "" && !slices.Contains(strings.Split(zones, "__"), zone) {
			return false
		}
	}
	return true
}

// UsableWithVolumes returns the nodes in service that the pod selects and tolerates, and where its volumes can be had.
func (c *Cluster) UsableWithVolumes(pod *Pod) iter.Seq[*corev1.Node] {
	return func(yield func(*corev1.Node) bool) {
		for _, node := range c.nodes {
			if usable(pod.Demands, node) && c.Reaches(pod, node) && !yield(node) {
				return
			}
		}
	}
}

// AttachedElsewhere returns a ReadWriteOnce claim of a pod on the node that another node holds, and that node. Both are empty if none is.
func (c *Cluster) AttachedElsewhere(namespace string, demands *reports.Demands, node string) (claim, holder string) {
	for _, name := range demands.Claims {
		volume := c.volumes[namespace+"/"+name]
		if volume == nil || !volume.Exclusive {
			continue
		}
		for _, other := range c.claiming {
			if other.Namespace == namespace && other.Started && other.Node != node && slices.Contains(other.Demands.Claims, name) {
				return volume.Claim, other.Node
			}
		}
	}
	return "", ""
}
