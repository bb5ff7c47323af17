package rules

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/finding/replay"
	"github.com/shakedown/shakedown/internal/output/prose"
	"github.com/shakedown/shakedown/reports"
)

const (
	// packingMargin allows for what ties in earlier drains could have added to a node's load.
	packingMargin = 1.5
	// With more usable nodes than fewNodes, a pod's rules about its neighbours are taken to leave it one.
	fewNodes = 8
)

// closeCall notices a drain whose outcome may depend on the scheduler's ties or on the order of evictions.
// It reports nothing: it tells the rehearsal that other outcomes are worth a look.
func closeCall(j *judge, entry reports.Entry) {
	if !did(entry, reports.Drain) || j.closeCall != "" {
		return
	}
	evicted := j.Pods(entry.Action.Pods...)
	for _, pod := range evicted {
		if pod.Workload.Kind.Serves() && (mayLackCapacity(j.Cluster, pod, evicted) || mayMeetANeighbour(j.Cluster, pod)) {
			j.closeCall = pod.Workload.Name
			return
		}
	}
}

func closeCallNote(workload string, repeats int) string {
	return fmt.Sprintf("where the pods of %s can go may depend on the scheduler's ties and on the order of evictions; the upgrade was simulated %s",
		workload, prose.Counted(repeats, "time"))
}

// mayLackCapacity reports whether the other evicted pods could use up the pod's share on every node that it can use.
func mayLackCapacity(c *replay.Cluster, pod *replay.Pod, evicted []*replay.Pod) bool {
	for _, name := range append(slices.Collect(maps.Keys(pod.Demands.Requests)), corev1.ResourcePods) {
		others := -pod.Request(name)
		for _, other := range evicted {
			others += other.Request(name)
		}
		if pod.Request(name) > 0 && !leavesCapacity(c, pod, name, packingMargin*float64(others)) {
			return true
		}
	}
	return false
}

// leavesCapacity reports whether some node still fits the pod, however that much of a resource is taken first.
// It is true too of a pod that can use no node, which no tie changes.
func leavesCapacity(c *replay.Cluster, pod *replay.Pod, name corev1.ResourceName, taken float64) bool {
	usable := false
	for node := range c.UsableWithVolumes(pod) {
		usable = true
		if spare := c.Free(node, name) - pod.Request(name); spare >= 0 {
			taken -= float64(spare + 1)
			if taken < 0 {
				return true
			}
		}
	}
	return !usable
}

// mayMeetANeighbour reports whether, among few nodes, the place of other pods decides where this one may go.
func mayMeetANeighbour(c *replay.Cluster, pod *replay.Pod) bool {
	var nodes []string
	for node := range c.UsableWithVolumes(pod) {
		nodes = append(nodes, node.Name)
		if len(nodes) > fewNodes {
			return false
		}
	}
	if len(nodes) == 0 {
		return false
	}
	if len(pod.Demands.PodAffinity) > 0 || len(pod.Demands.Spread) > 0 && len(c.PDBsOf(pod)) > 0 {
		return true
	}
	for _, node := range append(nodes, pod.Node) {
		for _, other := range c.PodsOn(node) {
			if other.Workload != pod.Workload && !other.Workload.Kind.StaysOnNode() && exclude(pod, other) {
				return true
			}
		}
	}
	return false
}

// exclude reports whether two pods may not share a node.
func exclude(a, b *replay.Pod) bool {
	avoids := func(pod, other *replay.Pod) bool {
		return slices.ContainsFunc(pod.Demands.PodAntiAffinity, func(term corev1.PodAffinityTerm) bool { return termSelects(term, pod, other) })
	}
	samePort := slices.ContainsFunc(a.Demands.HostPorts, func(port corev1.ContainerPort) bool {
		return slices.ContainsFunc(b.Demands.HostPorts, func(other corev1.ContainerPort) bool { return other.HostPort == port.HostPort })
	})
	return samePort || avoids(a, b) || avoids(b, a)
}
