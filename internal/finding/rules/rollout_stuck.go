package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/kube/unschedulable"
	"github.com/shakedown/shakedown/reports"
)

// rolloutStuck reports a rolling update that is under way and cannot finish, and a next one whose first new pod cannot run.
func rolloutStuck(j *judge, entry reports.Entry) {
	switch described, probe := entry.UserWorkload, entry.Probe; {
	case described != nil && described.RolloutWaitsFor != "" && j.Rehearsal == reports.Upgrade:
		message := "its rolling update waits for " + described.RolloutWaitsFor + ", which does not become Ready; each pod that is replaced gets the new revision"
		j.report(j.Workload(described.ID), finding.RolloutStuck, message, "correct or roll back its template, then delete "+described.RolloutWaitsFor)
	case did(entry, reports.Baseline):
		changesLeavePodsPending(j)
	case probe == nil || probe.Purpose != reports.NextRollout:
	case j.Workload(probe.Workload).ChangedTemplate && probe.Unschedulable+probe.Refusal != "":
		changeCannotRollOut(j, probe)
	case j.Workload(probe.Workload).Kind == reports.Daemon:
		daemonSetCannotSurge(j, probe)
	default:
		deploymentCannotSurge(j, probe)
	}
}

// changeCannotRollOut is an unknown, since the twin has taken that rolling update to be over.
func changeCannotRollOut(j *judge, probe *reports.Probe) {
	workload := j.Workload(probe.Workload)
	message := "its changed template may not roll out: no old pod stops before a new one is Ready, and beside the old ones that one gets: " +
		cmp.Or(probe.Refusal, unschedulable.Parse(probe.Unschedulable).String())
	draft := about(workload, finding.RolloutStuck, message, "also set maxUnavailable: 1 in its rollingUpdate")
	draft.Severity = finding.Unknown
	j.reportDraft(workload, draft)
}

// changesLeavePodsPending is an unknown too: the cluster would keep some old pods, and the twin has none of those.
func changesLeavePodsPending(j *judge) {
	for _, workload := range j.Workloads {
		if !workload.ChangedTemplate {
			continue
		}
		pod := j.MostTelling(workload.Pods())
		if pod == nil || pod.Node != "" {
			continue
		}
		message := "its changed template cannot roll out: " + j.WhyUnready(pod)
		draft := about(workload, finding.RolloutStuck, message, fixFor(j.Cluster, pod))
		draft.Severity = finding.Unknown
		j.reportDraft(workload, draft)
	}
}

func daemonSetCannotSurge(j *judge, probe *reports.Probe) {
	if probe.Unschedulable != "" {
		message := "its next rolling update starts each node's new pod beside the old one, where it stays Pending: " + unschedulable.Parse(probe.Unschedulable).String()
		j.report(j.Workload(probe.Workload), finding.RolloutStuck, message, "set maxSurge: 0 and maxUnavailable: 1 in its rollingUpdate")
	}
}

func deploymentCannotSurge(j *judge, probe *reports.Probe) {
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
