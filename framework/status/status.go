// Package status answers the questions that a spec asks about one node or pod, in the same way as the invariants do.
package status

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
)

// NodeReady reports whether the node's Ready condition is true.
func NodeReady(node *corev1.Node) bool { return objects.NodeReady(node) }

// CannotHost returns why the node cannot run a spec's pod, whatever that pod tolerates, or "" if it can.
// The reason is BeingRemoved, NotReady, "virtual" or "not Linux", the first that applies.
func CannotHost(node *corev1.Node) string { return objects.CannotHost(node) }

// The reasons of CannotHost that can begin to apply while a spec runs.
const (
	// BeingRemoved means that the node is being deleted, or that an autoscaler has marked it for deletion.
	BeingRemoved = objects.Leaving
	// NotReady means that the node's Ready condition is not true.
	NotReady = objects.NotReady
)

// PodReady reports whether the pod's Ready condition is true.
func PodReady(pod *corev1.Pod) bool { return objects.PodReady(pod) }

// Unschedulable returns the scheduler's message if it has found no node for the pod, or "".
func Unschedulable(pod *corev1.Pod) string { return objects.Unschedulable(pod) }

// PullFailure returns the kubelet's message if it has failed to pull an image of the pod, or "".
func PullFailure(pod *corev1.Pod) string { return objects.PullFailure(pod) }

// RejectedByKubelet reports whether the kubelet has rejected the pod for lack of capacity. Such a pod never starts.
func RejectedByKubelet(pod *corev1.Pod) bool { return objects.RejectedByKubelet(pod) }
