// Package objects answers questions about Kubernetes pods, nodes and clusters.
package objects

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

const (
	// WorkloadLabel names the workload that a spec's pod belongs to.
	WorkloadLabel = "shakedown.test/workload"
	// ProbeLabel is selected by the pod that finds out whether the scheduler has seen the nodes' changes.
	ProbeLabel = "shakedown.test/seen"
	// ProbeResource is what that pod asks for, and no node has.
	ProbeResource = "shakedown.test/nothing"
	// RunLabel is on everything without a namespace that a run creates in an existing cluster.
	RunLabel = "shakedown.test/run"
	// Prefix starts the keys of all our labels and taints.
	Prefix = "shakedown.test/"
	// RolePrefix starts the keys of the labels and taints that give a node its role.
	RolePrefix = "node-role.kubernetes.io/"
	// Image is what a spec's pods run.
	Image = "registry.k8s.io/e2e-test-images/busybox:1.36.1-1"
)

// The label of a virtual node, by virtual-kubelet's convention.
const (
	VirtualLabel = "type"
	VirtualValue = "virtual-kubelet"
)

// VirtualTaint is on a virtual node unless its instance is told otherwise.
var VirtualTaint = corev1.Taint{Key: "virtual-kubelet.io/provider", Value: "openstack", Effect: corev1.TaintEffectNoSchedule}

// CanaryTaint is how an operator offers a node to us.
var CanaryTaint = corev1.Taint{Key: Prefix + "canary", Effect: corev1.TaintEffectNoSchedule}

// ClusterID returns what tells a cluster from every other: the UID of its kube-system namespace.
func ClusterID(ctx context.Context, client kubernetes.Interface) (string, error) {
	namespace, err := client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	return string(namespace.UID), nil
}

// PodReady reports whether the pod's Ready condition is true.
func PodReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}

// Unschedulable returns the scheduler's reason for finding the pod no node, or "".
func Unschedulable(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable && pod.Spec.NodeName == "" {
			return condition.Message
		}
	}
	return ""
}

// Two of the reasons of a pod's DisruptionTarget condition, which Kubernetes sets from 1.26.
const (
	ByTaint       = "DeletionByTaintManager"
	ByEvictionAPI = "EvictionByEvictionAPI"
)

// Disruption returns that reason, which says who told the pod to go, or "".
func Disruption(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.DisruptionTarget && condition.Status == corev1.ConditionTrue {
			return condition.Reason
		}
	}
	return ""
}

// PullFailure returns why a container of the pod has no image, once the kubelet has given up for now, or "".
func PullFailure(pod *corev1.Pod) string {
	for _, container := range pod.Status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil && slices.Contains([]string{"ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"}, waiting.Reason) {
			return waiting.Message
		}
	}
	return ""
}

// TurnedAway reports whether the pod's kubelet has refused it for lack of room, which is final.
func TurnedAway(pod *corev1.Pod) bool { return strings.HasPrefix(pod.Status.Reason, "OutOf") }

// Restarts counts those of all the pod's containers.
func Restarts(pod *corev1.Pod) (total int32) {
	for _, container := range pod.Status.ContainerStatuses {
		total += container.RestartCount
	}
	return total
}

// HostPort returns the first port that the pod holds on its node, or 0.
func HostPort(pod *corev1.Pod) int32 {
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if port.HostPort != 0 {
				return port.HostPort
			}
		}
	}
	return 0
}

// NodeReadiness returns the node's Ready condition, which is zero if it has none.
func NodeReadiness(node *corev1.Node) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{}
}

// NodeReady reports whether the node's Ready condition is true.
func NodeReady(node *corev1.Node) bool { return NodeReadiness(node).Status == corev1.ConditionTrue }

// APIServerReady returns why the API server is not ready for requests, or nil.
func APIServerReady(ctx context.Context, client kubernetes.Interface) error {
	return client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
}

// Virtual reports whether the node stands for a service that runs pods, and not for a machine.
func Virtual(node *corev1.Node) bool {
	return node.Labels[VirtualLabel] == VirtualValue || node.Labels["eks.amazonaws.com/compute-type"] == "fargate" ||
		slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == VirtualTaint.Key })
}

// CannotHost says why the node cannot run a spec's pod whatever that tolerates, as in "not Ready", or is empty.
func CannotHost(node *corev1.Node) string {
	leaving := slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return slices.Contains([]string{"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption"}, taint.Key)
	})
	switch system := node.Labels[corev1.LabelOSStable]; {
	case Virtual(node):
		return "virtual"
	case system != "" && system != string(corev1.Linux):
		return "not Linux"
	case leaving || node.DeletionTimestamp != nil:
		return Leaving
	case !NodeReady(node):
		return NotReady
	default:
		return ""
	}
}

// The answers of CannotHost that a node may come to give at any time.
const (
	NotReady = "not Ready"
	Leaving  = "being removed"
)

// Finished reports whether the pod has stopped for good, and so holds no room.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
