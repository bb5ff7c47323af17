package cinder

import corev1 "k8s.io/api/core/v1"

const (
	// Driver is cinder-csi-plugin's name.
	Driver = "cinder.csi.openstack.org"
	// ZoneKey is the node label that its volumes require to name their zone.
	ZoneKey = "topology.cinder.csi.openstack.org/zone"
)

// ZoneKeys are the labels that a volume's zone may be looked for under, by the age of whatever made it.
var ZoneKeys = []string{corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyZone, ZoneKey}

// A Source is the Cinder volume behind one in Kubernetes. Its ID is empty if there is none.
type Source struct {
	ID, FSType string
	ReadOnly   bool
}

// SourceOf reads both cinder-csi-plugin's volumes and the older, in-tree ones.
func SourceOf(volume *corev1.PersistentVolume) Source {
	switch source := volume.Spec.PersistentVolumeSource; {
	case source.CSI != nil && source.CSI.Driver == Driver:
		return Source{source.CSI.VolumeHandle, source.CSI.FSType, source.CSI.ReadOnly}
	case source.Cinder != nil:
		return Source{source.Cinder.VolumeID, source.Cinder.FSType, source.Cinder.ReadOnly}
	default:
		return Source{}
	}
}
