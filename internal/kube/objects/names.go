// Package objects names our labels and taints, and answers questions about Kubernetes pods, nodes and clusters.
package objects

import (
	corev1 "k8s.io/api/core/v1"
)

const (
	// WorkloadLabel names the workload that a spec's pod belongs to.
	WorkloadLabel = Prefix + "workload"
	// ProbeLabel is selected by the pod that finds out whether the scheduler has seen the nodes' changes.
	ProbeLabel = Prefix + "seen"
	// ProbeResource is what that pod asks for, and no node has.
	ProbeResource = Prefix + "nothing"
	// RunLabel is on everything without a namespace that a run creates in an existing cluster.
	RunLabel = Prefix + "run"
	// Prefix starts the keys of all our labels and taints.
	Prefix = "shakedown.test/"
	// RolePrefix starts the keys of the labels and taints that give a node its role.
	RolePrefix = "node-role.kubernetes.io/"
	// ControlPlaneRole marks a node of the control plane.
	ControlPlaneRole = RolePrefix + "control-plane"
	// MasterRole did so before it. kubeadm dropped the label in 1.24, and the taint in 1.25.
	MasterRole = RolePrefix + "master"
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
