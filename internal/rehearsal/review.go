package rehearsal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/output/prose"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/internal/rehearsal/twin"
)

// settle brings the twin to rest, past any webhook that is down, and returns what happened on the way.
// The pods that were removed are accounted for.
func (d *drill) settle(ctx context.Context, node string) (twin.Changes, error) {
	for bypassed := true; bypassed; {
		if err := d.twin.Settle(ctx); err != nil {
			return twin.Changes{}, err
		}
		bypassed = false
		for _, refusal := range d.twin.Refusals() {
			if refusal.Pods = slices.DeleteFunc(refusal.Pods, d.expendable); len(refusal.Pods) > 0 {
				d.reportRefusal(refusal, node)
				d.twin.Bypass(refusal.Webhook)
				bypassed = true
			}
		}
	}
	changes := d.twin.Changes()
	for _, pod := range changes.Removed {
		d.reviewRemoval(pod)
	}
	return changes, nil
}

func (d *drill) expendable(pod *corev1.Pod) bool {
	workload := d.workloadOf(pod)
	return !workload.Serves() || d.twin.Unmodelled(workload) != ""
}

func (d *drill) reportRefusal(refusal twin.Refusal, node string) {
	hook := refusal.Webhook
	var needed []string
	own := false
	for _, pod := range refusal.Pods {
		workload := d.workloadOf(pod)
		needed, own = union(needed, []string{workload.Name}), own || slices.Contains(hook.Backends, workload)
	}
	code := finding.WebhookDown
	message := fmt.Sprintf("the webhook %s of %s fails closed, and its Service %s has no Ready backend, so the new pods of %s are refused",
		hook.Name, hook.Configuration, hook.Service, prose.First(3, needed))
	fix := "keep a backend Ready, with two replicas on different nodes and a budget, or set the webhook's failurePolicy to Ignore"
	if own {
		message += "; its own pods are among them, so it never comes back"
		fix = "exempt the webhook's own pods with a namespaceSelector, and " + fix
	}
	if hook.Conditional {
		code, message = finding.Unmodelled, message+", unless its matchConditions, which are not played, exempt them"
	}
	if len(hook.Backends) == 0 {
		d.found.add(entry{code: code, object: hook.Configuration, message: message, fix: "remove the webhook, or deploy its backend", nodes: []string{node}})
		return
	}
	if pod := d.firstUnready(hook.Backends[0]); pod != nil && !own {
		message += fmt.Sprintf("; its pod %s %s", pod.Name, d.twin.WhyUnready(pod))
		if maybe := d.mightBePlaced(pod); maybe != "" {
			code, message = finding.Unmodelled, message+"; "+maybe
		}
	}
	d.report(hook.Backends[0], code, message, fix, node)
}

func (d *drill) reviewRemoval(pod *corev1.Pod) {
	group, node := d.twin.GroupOf(pod), pod.Spec.NodeName
	workload := group.Workload
	if workload.Serves() {
		d.noteMove(workload, node)
	}
	switch {
	case workload.Kind == model.Bare:
		d.report(workload, finding.DataLoss, "it has no owner, so nothing makes it again once it is gone from "+node,
			"put it under a Deployment, StatefulSet or Job, or remove it first", node)
	case workload.Kind == model.Stateful && slices.ContainsFunc(group.OwnVolumes, isEmptyDir) && len(model.Claims(pod)) == 0 && !slices.ContainsFunc(group.OwnVolumes, isHostPath):
		d.report(workload, finding.DataLoss, fmt.Sprintf("its only storage is an emptyDir, which goes with %s on %s", pod.Name, node),
			"give it a volumeClaimTemplate, or waive this if it can rebuild its data", node)
	case workload.Kind != model.Daemon && slices.ContainsFunc(group.OwnVolumes, isEmptyDir):
		d.lostEmptyDir[workload.Owner] = true
	}
	if workload.Placer != "" && workload.Serves() {
		d.report(workload, finding.Unmodelled, fmt.Sprintf("%s has a say in where its pods go, and the twin has only the default scheduler", workload.Placer),
			"check by hand that its pods can be placed with a node gone, and waive the finding", node)
	}
}

// reviewDisks is for a node whose machine does not come back.
func (d *drill) reviewDisks(node string) {
	for _, pod := range d.twin.PodsOn(node) {
		group := d.twin.GroupOf(pod)
		claims := model.Claims(pod)
		remote := slices.ContainsFunc(claims, func(claim string) bool { return d.plan.Storage[claim] == nil || !d.plan.Storage[claim].Local })
		if (group.Workload.Kind == model.Stateful || group.Workload.Postgres) && !remote && (len(claims) > 0 || slices.ContainsFunc(group.OwnVolumes, isHostPath)) {
			d.report(group.Workload, finding.DataLoss, fmt.Sprintf("the only storage of %s is the disk of %s, which goes with the machine", pod.Name, node),
				"move it to a volume that outlives its node, or waive this if its other replicas can rebuild it", node)
		}
	}
}

func isEmptyDir(volume corev1.Volume) bool { return volume.EmptyDir != nil || volume.Ephemeral != nil }
func isHostPath(volume corev1.Volume) bool { return volume.HostPath != nil }

// reportOutage says how long it lasts, and what else it takes down.
func (d *drill) reportOutage(workload *model.Workload, cause, lasting, node string) {
	if !workload.Serves() || d.baseline[workload] == 0 || workload.Kind == model.Daemon && len(workload.Services) == 0 {
		return
	}
	message := fmt.Sprintf("%s, and none is Ready %s", cause, lasting)
	var hooks []string
	for _, hook := range d.plan.Webhooks {
		if slices.Contains(hook.Backends, workload) {
			hooks = append(hooks, hook.Name)
		}
	}
	if len(hooks) > 0 {
		message += "; meanwhile new pods are refused by its webhook " + strings.Join(hooks, ", ")
	}
	fix := "spread its replicas over nodes, and give it a budget with maxUnavailable: 1"
	switch {
	case d.baseline[workload] == 1:
		fix = "run a second replica on another node, with a budget of maxUnavailable: 1, or waive this if a pause is acceptable"
	case d.options.Drill == ZoneLoss:
		fix = "spread its replicas over zones, with a topologySpreadConstraint on " + corev1.LabelTopologyZone
	case d.options.Drill == NodeLoss:
		fix = "spread its replicas over nodes, with a topologySpreadConstraint on " + corev1.LabelHostname
	}
	d.report(workload, finding.Outage, message, fix, node)
}

func (d *drill) lastReplica(workload *model.Workload) string {
	if d.baseline[workload] == 1 {
		return "its only Ready replica"
	}
	return "the last of its Ready replicas"
}
