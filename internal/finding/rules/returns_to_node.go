package rules

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/finding/replay"
	"github.com/shakedown/shakedown/reports"
)

// returnsToNode reports a replacement pod that came back to the node that was being drained.
func returnsToNode(j *judge, entry reports.Entry) {
	if !did(entry, reports.Drained) {
		return
	}
	node := entry.Action.Target
	for _, pod := range j.PodsOn(node) {
		workload := pod.Workload
		if !workload.Kind.Serves() || workload.Kind.StaysOnNode() || pod.Leaving() {
			continue
		}
		message := fmt.Sprintf("its replacement %s comes back to %s in spite of the cordon: it goes down when the node restarts, "+
			"whatever its PodDisruptionBudget says, and a drainer that waits for an empty node never finishes", pod.Name, node)
		fix := "tolerate only the taints that it needs, and not " + corev1.TaintNodeUnschedulable + ", and set no nodeName"
		j.report(workload, finding.ReturnsToNode, message, fix, node)

		elsewhere := slices.ContainsFunc(workload.Pods(), func(other *replay.Pod) bool { return other.Serving() && other.Node != node })
		if !elsewhere && pod.Serving() {
			cause := fmt.Sprintf("%s is back on %s when that restarts", lastReplica(workload.Baseline), node)
			reportOutage(j, workload, workload.Baseline, cause, "until the node is up again", node)
		}
	}
}
