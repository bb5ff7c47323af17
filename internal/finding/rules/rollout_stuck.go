package rules

import (
	"fmt"
	"slices"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/kube/unschedulable"
	"github.com/shakedown/shakedown/reports"
)

// rolloutStuck reports a Deployment that must start a new pod before it stops an old one, where that pod cannot run.
func rolloutStuck(j *judge, entry reports.Entry) {
	probe := entry.Probe
	if probe == nil || probe.Purpose != reports.NextRollout {
		return
	}
	const opening = "its next rolling update keeps every old pod until a new one is Ready, and that one "
	workload := j.Workload(probe.Workload)
	if probe.Unschedulable != "" {
		message := opening + "stays Pending: " + unschedulable.Parse(probe.Unschedulable).String()
		fix := "set maxUnavailable: 1 in its rollingUpdate, or keep capacity for one more pod"
		if len(j.UsableBy(&probe.Demands)) == 0 {
			fix = fixForSelector(j.Cluster, &probe.Demands)
		} else if j.Autoscaler != "" {
			message += "; only a node that " + j.Autoscaler + " adds could take it"
		}
		j.report(workload, finding.RolloutStuck, message, fix)
		return
	}
	for _, pod := range workload.Pods() {
		exclusive := slices.ContainsFunc(j.VolumesOf(pod), func(volume *reports.Volume) bool { return volume != nil && volume.Exclusive })
		if exclusive && pod.Ready && probe.Node != "" && probe.Node != pod.Node {
			message := fmt.Sprintf("%slands on %s, while its ReadWriteOnce volume is attached to %s", opening, probe.Node, pod.Node)
			j.report(workload, finding.RolloutStuck, message, "set its strategy to Recreate, or make it a StatefulSet", pod.Node)
			return
		}
	}
}
