//go:build linux && differential

package differential

import (
	"slices"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

// placed returns the cluster with the nodes that its pods are on, so that it can be built the same way again.
func (s state) placed(c cluster) cluster {
	c = c.clone()
	for i, w := range c.Workloads {
		if w.Owner == daemonSet {
			continue
		}
		placement := make([]string, w.Replicas)
		for j, pod := range s.podsOf(w) {
			placement[w.slotOf(pod, j)] = pod.Spec.NodeName
		}
		if w.Owner != statefulSet {
			slices.Sort(placement)
		}
		c.Workloads[i].Placement = placement
	}
	return c
}

// slotOf returns the ordinal of a StatefulSet's pod. Other pods are interchangeable, and take the slot that is offered.
func (w workload) slotOf(pod corev1.Pod, offered int) int {
	for ordinal := range w.Replicas {
		if w.Owner == statefulSet && pod.Name == w.podName(ordinal) {
			return ordinal
		}
	}
	return offered
}

// bind puts the workloads' pods where their Placement says, as they appear. The scheduler must not be running.
func (r *realCluster) bind(workloads []workload) {
	open := map[string][]string{}
	for _, w := range workloads {
		open[w.Name] = append(slices.Clone(w.Placement), make([]string, w.Replicas-len(w.Placement))...)
	}
	isOpen := func(node string) bool { return node != "" }
	r.Eventually(func() (waiting []string) {
		now := r.observe()
		for _, w := range workloads {
			slots := open[w.Name]
			for _, pod := range now.podsOf(w) {
				slot := w.slotOf(pod, slices.IndexFunc(slots, isOpen))
				if pod.Spec.NodeName != "" || slot < 0 || slots[slot] == "" {
					continue
				}
				binding := &corev1.Binding{Target: corev1.ObjectReference{Kind: "Node", Name: slots[slot]}}
				binding.Name = pod.Name
				r.Expect(r.client.SubResource("binding").Create(r.ctx, &pod, binding)).To(Succeed())
				slots[slot] = ""
			}
			if slices.ContainsFunc(slots, isOpen) {
				waiting = append(waiting, w.Name)
			}
		}
		return waiting
	}).Should(BeEmpty(), "want a pod for each placement")
}
