//go:build linux && differential

package differential

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	appLabel     = "app"
	diskLabel    = "disk"
	dedicatedKey = "dedicated"
	csiDriver    = "disk.example.com"
	localClass   = "local"
	zonalClass   = "zonal"
	dataVolume   = "data"
	image        = "registry.invalid/app"
)

var topologyKeys = map[topology]string{byNode: corev1.LabelHostname, byZone: corev1.LabelTopologyZone}

func millicores(amount int64) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: *resource.NewMilliQuantity(amount, resource.DecimalSI)}
}

func selectApp(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{appLabel: name}}
}

func selectNodes(key, value string) *corev1.NodeSelector {
	requirement := corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{value}}
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{requirement}}}}
}

func (w workload) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: w.Name, Namespace: w.Namespace, Labels: map[string]string{appLabel: w.Name}}
}

func (w workload) object() ctrlclient.Object {
	replicas, selector := new(int32(w.Replicas)), selectApp(w.Name)
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: w.meta().Labels}, Spec: w.podSpec()}
	switch w.Owner {
	case deployment:
		return &appsv1.Deployment{ObjectMeta: w.meta(), Spec: appsv1.DeploymentSpec{Replicas: replicas, Selector: selector, Template: template}}
	case replicaSet:
		return &appsv1.ReplicaSet{ObjectMeta: w.meta(), Spec: appsv1.ReplicaSetSpec{Replicas: replicas, Selector: selector, Template: template}}
	case daemonSet:
		return &appsv1.DaemonSet{ObjectMeta: w.meta(), Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}}
	case statefulSet:
		set := &appsv1.StatefulSet{ObjectMeta: w.meta(), Spec: appsv1.StatefulSetSpec{Replicas: replicas, Selector: selector, Template: template}}
		if w.Parallel {
			set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
		}
		if len(w.Volumes) > 0 {
			set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: dataVolume}, Spec: w.Volumes[0].claimSpec()}}
		}
		return set
	case job:
		template.Spec.RestartPolicy = corev1.RestartPolicyNever
		// With this policy a terminating pod does not count as a failure, so it is replaced with no back-off.
		return &batchv1.Job{ObjectMeta: w.meta(), Spec: batchv1.JobSpec{
			Parallelism: replicas, Completions: replicas, Template: template, PodReplacementPolicy: new(batchv1.Failed),
		}}
	default:
		return &corev1.Pod{ObjectMeta: w.meta(), Spec: template.Spec}
	}
}

func (w workload) podSpec() corev1.PodSpec {
	spec := corev1.PodSpec{
		Containers: []corev1.Container{w.container()}, Affinity: w.affinities(),
		ServiceAccountName: w.ServiceAccount, PriorityClassName: w.PriorityClass,
	}
	if w.RuntimeClass != "" {
		spec.RuntimeClassName = &w.RuntimeClass
	}
	if w.NeedsSSD {
		spec.NodeSelector = map[string]string{diskLabel: "ssd"}
	}
	if w.ToleratesDedicated {
		spec.Tolerations = []corev1.Toleration{{Key: dedicatedKey, Operator: corev1.TolerationOpExists}}
	}
	if w.Spread != "" {
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: topologyKeys[w.Spread], WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selectApp(w.Name),
		}}
	}
	if w.EmptyDir {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: "cache", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	}
	if len(w.Volumes) > 0 && w.Owner != statefulSet {
		claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: w.claimName(0)}
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: dataVolume, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}})
	}
	return spec
}

func (w workload) container() corev1.Container {
	container := corev1.Container{Name: "main", Image: image}
	if w.CPU > 0 {
		container.Resources.Requests = millicores(w.CPU)
	}
	if w.MemoryLimit {
		container.Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("128Mi")}
	}
	if w.HostPort != 0 {
		container.Ports = []corev1.ContainerPort{{ContainerPort: w.HostPort, HostPort: w.HostPort}}
	}
	if len(w.Volumes) > 0 {
		container.VolumeMounts = []corev1.VolumeMount{{Name: dataVolume, MountPath: "/data"}}
	}
	switch w.Security {
	case privileged:
		container.SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
	case restricted:
		container.SecurityContext = &corev1.SecurityContext{
			RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false),
			Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		}
	}
	return container
}

func (w workload) affinities() *corev1.Affinity {
	term := func(app string, by topology) corev1.PodAffinityTerm {
		return corev1.PodAffinityTerm{LabelSelector: selectApp(app), TopologyKey: topologyKeys[by]}
	}
	var rules corev1.Affinity
	if w.Zone != "" {
		rules.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: selectNodes(corev1.LabelTopologyZone, w.Zone)}
	}
	if w.Affinity.Workload != "" {
		near := term(w.Affinity.Workload, w.Affinity.Topology)
		rules.PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{near}}
	}
	if w.AntiAffinity != "" {
		apart := term(w.Name, w.AntiAffinity)
		rules.PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{apart}}
	} else if w.PrefersApart {
		apart := corev1.WeightedPodAffinityTerm{Weight: 100, PodAffinityTerm: term(w.Name, byNode)}
		rules.PodAntiAffinity = &corev1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{apart}}
	}
	if rules == (corev1.Affinity{}) {
		return nil
	}
	return &rules
}

func (w workload) podName(ordinal int) string { return fmt.Sprintf("%s-%d", w.Name, ordinal) }

// claimName is the one that a StatefulSet looks for.
func (w workload) claimName(ordinal int) string { return dataVolume + "-" + w.podName(ordinal) }

func (v volume) claimSpec() corev1.PersistentVolumeClaimSpec {
	class := zonalClass
	if v.Node != "" {
		class = localClass
	}
	return corev1.PersistentVolumeClaimSpec{
		StorageClassName: &class,
		AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}
}

// storage returns each replica's PersistentVolume and PersistentVolumeClaim, which name each other.
func (w workload) storage() []ctrlclient.Object {
	var objects []ctrlclient.Object
	for ordinal, v := range w.Volumes {
		name := w.claimName(ordinal)
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: w.Namespace}, Spec: v.claimSpec()}
		claim.Spec.VolumeName = name
		spec := corev1.PersistentVolumeSpec{
			StorageClassName: *claim.Spec.StorageClassName, AccessModes: claim.Spec.AccessModes, Capacity: claim.Spec.Resources.Requests,
			ClaimRef: &corev1.ObjectReference{Namespace: w.Namespace, Name: name},
		}
		if v.Node != "" {
			spec.Local = &corev1.LocalVolumeSource{Path: "/mnt/" + name}
			spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: selectNodes(corev1.LabelHostname, v.Node)}
		} else {
			spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: csiDriver, VolumeHandle: name}
			spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: selectNodes(corev1.LabelTopologyZone, v.Zone)}
		}
		objects = append(objects, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}, claim)
	}
	return objects
}

func (p pdb) object() ctrlclient.Object {
	apps := metav1.LabelSelectorRequirement{Key: appLabel, Operator: metav1.LabelSelectorOpIn, Values: p.Workloads}
	spec := policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{apps}}}
	if p.MinAvailable != "" {
		spec.MinAvailable = new(intstr.Parse(p.MinAvailable))
	} else {
		spec.MaxUnavailable = new(intstr.Parse(p.MaxUnavailable))
	}
	return &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: p.Name, Namespace: p.Namespace}, Spec: spec}
}
