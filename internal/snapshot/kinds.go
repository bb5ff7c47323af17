package snapshot

import (
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

type object interface {
	metav1.Object
	runtime.Object
}

// A kind is one sort of object that a snapshot holds.
type kind struct {
	name, resource string
	namespaced     bool
	// apiVersions begins with the one that a snapshot holds.
	apiVersions []string
	goType
}

// A goType lets code that is the same for every kind reach one kind's type and its field of Snapshot.
type goType struct {
	empty    func() object
	allow    func(object) object
	appendTo func(*Snapshot, object)
	objects  func(*Snapshot) []object
}

const (
	namespaced  = true
	clusterWide = false
)

var (
	coreVersions      = []string{"v1"}
	workloadVersions  = []string{"apps/v1", "apps/v1beta2", appsV1beta1, extensionsV1beta1}
	storageVersions   = []string{"storage.k8s.io/v1", "storage.k8s.io/v1beta1"}
	admissionVersions = []string{"admissionregistration.k8s.io/v1", admissionV1beta1}

	nodeKind = &kind{"Node", "nodes", clusterWide, coreVersions, typed(allowNode, func(s *Snapshot) *[]*corev1.Node { return &s.Nodes })}
	podKind  = &kind{"Pod", "pods", namespaced, coreVersions, typed(allowPod, func(s *Snapshot) *[]*corev1.Pod { return &s.Pods })}
)

// kinds is in the order of listing. Pods come first, and then what they refer to, the fastest to change first:
// whatever a listed pod refers to was made before it, and so is not missed.
var kinds = []*kind{
	podKind,
	{"ReplicaSet", "replicasets", namespaced, workloadVersions,
		typed(allowReplicaSet, func(s *Snapshot) *[]*appsv1.ReplicaSet { return &s.ReplicaSets })},
	{"PodDisruptionBudget", "poddisruptionbudgets", namespaced, []string{"policy/v1", policyV1beta1},
		typed(allowBudget, func(s *Snapshot) *[]*policyv1.PodDisruptionBudget { return &s.Budgets })},
	{"Deployment", "deployments", namespaced, workloadVersions,
		typed(allowDeployment, func(s *Snapshot) *[]*appsv1.Deployment { return &s.Deployments })},
	{"StatefulSet", "statefulsets", namespaced, workloadVersions,
		typed(allowStatefulSet, func(s *Snapshot) *[]*appsv1.StatefulSet { return &s.StatefulSets })},
	{"DaemonSet", "daemonsets", namespaced, workloadVersions,
		typed(allowDaemonSet, func(s *Snapshot) *[]*appsv1.DaemonSet { return &s.DaemonSets })},
	{"Job", "jobs", namespaced, []string{"batch/v1"},
		typed(allowJob, func(s *Snapshot) *[]*batchv1.Job { return &s.Jobs })},
	nodeKind,
	{"PersistentVolumeClaim", "persistentvolumeclaims", namespaced, coreVersions,
		typed(allowClaim, func(s *Snapshot) *[]*corev1.PersistentVolumeClaim { return &s.PersistentVolumeClaims })},
	{"PersistentVolume", "persistentvolumes", clusterWide, coreVersions,
		typed(allowVolume, func(s *Snapshot) *[]*corev1.PersistentVolume { return &s.PersistentVolumes })},
	{"CronJob", "cronjobs", namespaced, []string{"batch/v1", "batch/v1beta1", "batch/v2alpha1"},
		typed(allowCronJob, func(s *Snapshot) *[]*batchv1.CronJob { return &s.CronJobs })},
	{"HorizontalPodAutoscaler", "horizontalpodautoscalers", namespaced, []string{"autoscaling/v1", "autoscaling/v2", "autoscaling/v2beta2", "autoscaling/v2beta1"},
		typed(allowPodAutoscaler, func(s *Snapshot) *[]*autoscalingv1.HorizontalPodAutoscaler { return &s.PodAutoscalers })},
	{"Service", "services", namespaced, coreVersions,
		typed(allowService, func(s *Snapshot) *[]*corev1.Service { return &s.Services })},
	{"Namespace", "namespaces", clusterWide, coreVersions,
		typed(allowNamespace, func(s *Snapshot) *[]*corev1.Namespace { return &s.Namespaces })},
	{"PriorityClass", "priorityclasses", clusterWide, []string{"scheduling.k8s.io/v1", "scheduling.k8s.io/v1beta1", "scheduling.k8s.io/v1alpha1"},
		typed(allowPriorityClass, func(s *Snapshot) *[]*schedulingv1.PriorityClass { return &s.PriorityClasses })},
	{"CSINode", "csinodes", clusterWide, storageVersions,
		typed(allowCSINode, func(s *Snapshot) *[]*storagev1.CSINode { return &s.CSINodes })},
	{"CSIDriver", "csidrivers", clusterWide, storageVersions,
		typed(allowCSIDriver, func(s *Snapshot) *[]*storagev1.CSIDriver { return &s.CSIDrivers })},
	{"MutatingWebhookConfiguration", "mutatingwebhookconfigurations", clusterWide, admissionVersions,
		typed(allowMutatingWebhooks, func(s *Snapshot) *[]*admissionv1.MutatingWebhookConfiguration { return &s.MutatingWebhooks })},
	{"ValidatingWebhookConfiguration", "validatingwebhookconfigurations", clusterWide, admissionVersions,
		typed(allowValidatingWebhooks, func(s *Snapshot) *[]*admissionv1.ValidatingWebhookConfiguration { return &s.ValidatingWebhooks })},
}

func typed[T any, P interface {
	*T
	object
}](allow func(P) P, field func(*Snapshot) *[]P) goType {
	return goType{
		empty:    func() object { return P(new(T)) },
		allow:    func(o object) object { return allow(o.(P)) },
		appendTo: func(s *Snapshot, o object) { *field(s) = append(*field(s), o.(P)) },
		objects: func(s *Snapshot) (objects []object) {
			for _, o := range *field(s) {
				objects = append(objects, o)
			}
			return objects
		},
	}
}

// kindOf returns nil for a kind that we do not know. The group counts, since custom kinds borrow the names of built-in ones.
func kindOf(t metav1.TypeMeta) *kind {
	inGroup := func(apiVersion string) bool { return groupOf(apiVersion) == groupOf(t.APIVersion) }
	for _, k := range kinds {
		if k.name == t.Kind && slices.ContainsFunc(k.apiVersions, inGroup) {
			return k
		}
	}
	return nil
}

var kindName = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)

// isGarbled spots a kind such as "pod" or "Deploym", whose object would be lost if it were skipped as unknown.
func isGarbled(t metav1.TypeMeta) bool {
	return slices.ContainsFunc(kinds, func(k *kind) bool {
		return slices.Contains(k.apiVersions, t.APIVersion) && (!kindName.MatchString(t.Kind) || strings.HasPrefix(strings.ToLower(k.name), strings.ToLower(t.Kind)))
	})
}

func isBuiltIn(apiVersion string) bool {
	return slices.ContainsFunc(kinds, func(k *kind) bool { return slices.Contains(k.apiVersions, apiVersion) })
}

func groupOf(apiVersion string) string {
	return schema.FromAPIVersionAndKind(apiVersion, "").Group
}
