//go:build linux

package test

import (
	"math"
	"slices"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shakedown/shakedown/framework/taints"
)

// Each of these has a sound control plane, and one webhook or controller too many.
var tamperedMutants = []mutant{
	{
		name:   "a webhook that drops nodeName",
		tamper: admitting("pods", func(pod *corev1.Pod) { pod.Spec.NodeName = "" }),
		caught: reasons{"placement/node-name": `want every replica running on worker-b.* got .*\d on worker-a`},
	},
	{
		name:   "a webhook that binds pods past the scheduler",
		tamper: admitting("pods", bindToFirstWorker),
		caught: reasons{"lifecycle/create-flow": `want web-\S+ stored before it is bound`},
	},
	{
		name: "a webhook that has pods tolerate cordons",
		tamper: admitting("pods", func(pod *corev1.Pod) {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists})
		}),
		caught: reasons{
			"drain/cordon":   `want (2 running on worker-b|8 running|2 Pending for a cordon).* got .*[34] on worker-b`,
			"drain/uncordon": `want (2 running on worker-b|8 running|2 Pending for a cordon).* got .*[34] on worker-b`,
			"drain/evict":    `want 0 running on worker-b.* got .*\d on worker-b`,
		},
	},
	{
		name:   "a webhook that gates replacement pods",
		tamper: admitting("pods", gateAfter(3)),
		caught: reasons{"lifecycle/replace-deleted": `want every replica running, got .*1 Pending`},
	},
	{
		name: "a webhook that keeps one taint for each key",
		tamper: mutating(registrationv1.Update, "nodes", func(_, node *corev1.Node) {
			node.Spec.Taints = slices.CompactFunc(node.Spec.Taints, func(a, b corev1.Taint) bool { return a.Key == b.Key })
		}),
		caught: reasons{"taint/identity": `want each taint that is accepted stored`},
	},
	{
		name:   "a webhook that keeps a removed taint off",
		tamper: mutating(registrationv1.Update, "nodes", keepOffOnceRemoved(corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule})),
		caught: reasons{"failure/taint-returns": `want taint after 0s to 2s, got nothing`},
	},
	{
		name:   "a controller that never cancels an eviction",
		tamper: evictThoughTheTaintGoes,
		caught: reasons{
			"eviction/cancelled":     `want reprieved`,
			"failure/short-blip":     `want patient`,
			"failure/all-nodes-down": `want patient`,
			"failure/flapping-node":  `want web-`,
		},
	},
	{
		name:   "a controller that takes an API outage for the loss of nodes",
		tamper: evictAfterALateHeartbeat,
		caught: reasons{"control-plane/api-outage": `want web-`, "failure/slow-node": `want exposed untouched`},
	},
	{
		name:   "a controller that empties a cordoned node with no regard for budgets",
		tamper: deleteOnCordon,
		caught: reasons{"control-plane/slow-etcd": `want at least 2 of web Ready throughout`},
	},
}

// bindToFirstWorker spares the probes, which are there to be answered by the scheduler.
func bindToFirstWorker(pod *corev1.Pod) {
	if metav1.GetControllerOf(pod) != nil {
		pod.Spec.NodeName = "worker-a-1"
	}
}

// gateAfter lets each controller have that many pods scheduled, and does not count those that go.
func gateAfter(limit int) func(*corev1.Pod) {
	created := map[types.UID]int{}
	return func(pod *corev1.Pod) {
		owner := metav1.GetControllerOf(pod)
		if owner == nil {
			return
		}
		created[owner.UID]++
		if created[owner.UID] > limit {
			pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/quota"}}
		}
	}
}

// keepOffOnceRemoved passes over a write that swaps one taint for another. That is the node controller's, from an old copy of the node,
// and the API server refuses it after admission.
func keepOffOnceRemoved(taint corev1.Taint) func(old, node *corev1.Node) {
	removed := map[types.UID]bool{}
	isTaint := func(other corev1.Taint) bool { return taint.MatchTaint(&other) }
	return func(old, node *corev1.Node) {
		fewer := len(node.Spec.Taints) < len(old.Spec.Taints)
		if fewer && slices.ContainsFunc(old.Spec.Taints, isTaint) && !slices.ContainsFunc(node.Spec.Taints, isTaint) {
			removed[node.UID] = true
		}
		if removed[node.UID] {
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isTaint)
		}
	}
}

func evictThoughTheTaintGoes(s *site) {
	onUpdate(s, s.client.CoreV1().RESTClient(), "nodes", &corev1.Node{}, func(old, node *corev1.Node) {
		added := taints.NoExecute(node)
		if len(added) == 0 || len(taints.NoExecute(old)) > 0 {
			return
		}
		for _, pod := range s.podsOn(node.Name) {
			if tolerated := taints.ToleratedFor(pod.Spec.Tolerations, added[0]); tolerated > 0 && !math.IsInf(float64(tolerated), 1) {
				time.AfterFunc(tolerated.Duration(), func() { _ = s.api.Delete(s.ctx, &pod) })
			}
		}
	})
}

func evictAfterALateHeartbeat(s *site) {
	const late = 2500 * time.Millisecond
	heard := map[string]time.Time{}
	onUpdate(s, s.client.CoordinationV1().RESTClient(), "leases", &coordinationv1.Lease{}, func(_, lease *coordinationv1.Lease) {
		last, known := heard[lease.Name]
		heard[lease.Name] = time.Now()
		if !known || time.Since(last) < late {
			return
		}
		for _, pod := range s.podsOn(lease.Name) {
			_ = s.api.Delete(s.ctx, &pod)
		}
	})
}

func deleteOnCordon(s *site) {
	onUpdate(s, s.client.CoreV1().RESTClient(), "nodes", &corev1.Node{}, func(old, node *corev1.Node) {
		if old.Spec.Unschedulable || !node.Spec.Unschedulable {
			return
		}
		for _, pod := range s.podsOn(node.Name) {
			go func() { _ = s.api.Delete(s.ctx, &pod) }()
		}
	})
}
