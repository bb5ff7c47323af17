package snapshot

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func allowPV(volume *corev1.PersistentVolume) *corev1.PersistentVolume {
	spec := &volume.Spec
	allowed := &corev1.PersistentVolume{
		ObjectMeta: allowMeta(volume.ObjectMeta, corev1.BetaStorageClassAnnotation),
		Spec: corev1.PersistentVolumeSpec{
			Capacity:               spec.Capacity,
			AccessModes:            spec.AccessModes,
			NodeAffinity:           spec.NodeAffinity,
			StorageClassName:       spec.StorageClassName,
			VolumeMode:             spec.VolumeMode,
			PersistentVolumeSource: allowPVSource(volume.Name, &spec.PersistentVolumeSource),
		},
		Status: corev1.PersistentVolumeStatus{Phase: volume.Status.Phase},
	}
	if pvc := spec.ClaimRef; pvc != nil {
		allowed.Spec.ClaimRef = &corev1.ObjectReference{Namespace: pvc.Namespace, Name: pvc.Name}
	}
	return allowed
}

// allowPVSource keeps only how a volume is tied to nodes: attached by a driver, part of one node, or shared by all.
func allowPVSource(name string, source *corev1.PersistentVolumeSource) corev1.PersistentVolumeSource {
	switch {
	case source.Local != nil:
		return corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: withheldPath}}
	case source.HostPath != nil:
		return corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: withheldPath}}
	case source.NFS != nil, source.CephFS != nil, source.Glusterfs != nil, source.AzureFile != nil, source.Quobyte != nil:
		return corev1.PersistentVolumeSource{NFS: &corev1.NFSVolumeSource{Server: withheldServer, Path: withheldPath}}
	default:
		return corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: driverOf(source), VolumeHandle: name}}
	}
}

func driverOf(source *corev1.PersistentVolumeSource) string {
	switch {
	case source.CSI != nil:
		return source.CSI.Driver
	case source.Cinder != nil:
		return "cinder.csi.openstack.org"
	case source.AWSElasticBlockStore != nil:
		return "ebs.csi.aws.com"
	case source.GCEPersistentDisk != nil:
		return "pd.csi.storage.gke.io"
	case source.AzureDisk != nil:
		return "disk.csi.azure.com"
	case source.VsphereVolume != nil:
		return "csi.vsphere.vmware.com"
	case source.PortworxVolume != nil:
		return "pxd.portworx.com"
	case source.RBD != nil:
		return "in-tree.rbd"
	case source.ISCSI != nil:
		return "in-tree.iscsi"
	case source.FC != nil:
		return "in-tree.fc"
	case source.FlexVolume != nil:
		return "in-tree.flexvolume"
	default:
		return "in-tree.other"
	}
}

func allowPVC(pvc *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	spec := &pvc.Spec
	allowed := &corev1.PersistentVolumeClaim{
		ObjectMeta: allowMeta(pvc.ObjectMeta, corev1.BetaStorageClassAnnotation),
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes:      spec.AccessModes,
			Resources:        spec.Resources,
			VolumeName:       spec.VolumeName,
			StorageClassName: spec.StorageClassName,
			VolumeMode:       spec.VolumeMode,
		},
		Status: corev1.PersistentVolumeClaimStatus{Phase: pvc.Status.Phase},
	}
	allowed.Finalizers = pvc.Finalizers
	return allowed
}

func allowPVCTemplate(pvc corev1.PersistentVolumeClaim) corev1.PersistentVolumeClaim {
	return corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: pvc.Name, Annotations: pick(pvc.Annotations, []string{corev1.BetaStorageClassAnnotation})},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes:      pvc.Spec.AccessModes,
			Resources:        pvc.Spec.Resources,
			StorageClassName: pvc.Spec.StorageClassName,
		},
	}
}

func allowCSINode(node *storagev1.CSINode) *storagev1.CSINode {
	return &storagev1.CSINode{
		ObjectMeta: allowMeta(node.ObjectMeta),
		Spec: storagev1.CSINodeSpec{Drivers: each(node.Spec.Drivers, func(d storagev1.CSINodeDriver) storagev1.CSINodeDriver {
			return storagev1.CSINodeDriver{Name: d.Name, NodeID: node.Name, Allocatable: d.Allocatable, TopologyKeys: d.TopologyKeys}
		})},
	}
}

func allowCSIDriver(driver *storagev1.CSIDriver) *storagev1.CSIDriver {
	return &storagev1.CSIDriver{
		ObjectMeta: allowMeta(driver.ObjectMeta),
		Spec:       storagev1.CSIDriverSpec{AttachRequired: driver.Spec.AttachRequired, StorageCapacity: driver.Spec.StorageCapacity},
	}
}

func allowStorageClass(class *storagev1.StorageClass) *storagev1.StorageClass {
	return &storagev1.StorageClass{
		ObjectMeta:        allowMeta(class.ObjectMeta, "storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"),
		Provisioner:       class.Provisioner,
		VolumeBindingMode: class.VolumeBindingMode,
		AllowedTopologies: class.AllowedTopologies,
	}
}

func allowStorageCapacity(capacity *storagev1.CSIStorageCapacity) *storagev1.CSIStorageCapacity {
	return &storagev1.CSIStorageCapacity{
		ObjectMeta:        allowMeta(capacity.ObjectMeta),
		NodeTopology:      capacity.NodeTopology,
		StorageClassName:  capacity.StorageClassName,
		Capacity:          capacity.Capacity,
		MaximumVolumeSize: capacity.MaximumVolumeSize,
	}
}
