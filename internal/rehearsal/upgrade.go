package rehearsal

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
)

// A drain is one under way.
type drain struct {
	node                      string
	controlPlane, wasCordoned bool
	// pods are those still to go, of the ones that were there at the start. Like kubectl, we do not look again.
	pods []*corev1.Pod
}

// upgrade keeps up to --parallel drains going. A drain has stalled when, with the twin at rest and no other
// node about to come back, the eviction API refuses every pod that is left.
func (d *drill) upgrade(ctx context.Context) error {
	if err := d.applyKubeadmChanges(ctx); err != nil {
		return err
	}
	waiting, done := d.steps, 0
	var active []*drain
	for len(waiting)+len(active) > 0 {
		for ; len(waiting) > 0 && d.mayBegin(waiting[0].name, active); waiting = waiting[1:] {
			if d.twin.Node(waiting[0].name) == nil { // the twin refused it, and says so
				continue
			}
			d.progress(done, "draining "+waiting[0].name)
			begun, err := d.begin(ctx, waiting[0].name)
			if err != nil {
				return err
			}
			active = append(active, begun)
		}
		finished, err := d.advance(ctx, active)
		if err != nil {
			return err
		}
		for _, drained := range finished {
			if err := d.restore(ctx, drained); err != nil {
				return err
			}
			done++
		}
		active = slices.DeleteFunc(active, func(drain *drain) bool { return slices.Contains(finished, drain) })
	}
	d.reportShortfalls("after the upgrade")
	return nil
}

// mayBegin takes control-plane nodes alone, as etcd's quorum requires.
func (d *drill) mayBegin(name string, active []*drain) bool {
	node := d.twin.Node(name)
	return len(active) == 0 || node == nil || len(active) < d.options.Parallel && !active[0].controlPlane && !model.IsControlPlane(node)
}

func (d *drill) begin(ctx context.Context, name string) (*drain, error) {
	node := d.twin.Node(name)
	if d.options.Strategy == Surge {
		if err := d.twin.AddSurgeNode(ctx, name); err != nil {
			return nil, err
		}
		if err := d.settleUpgrade(ctx, name); err != nil {
			return nil, err
		}
	}
	if err := d.twin.Cordon(ctx, name); err != nil {
		return nil, err
	}
	if err := d.settleUpgrade(ctx, name); err != nil {
		return nil, err
	}
	if d.options.Strategy == Surge {
		d.reviewDisks(name)
	}
	pods := slices.DeleteFunc(d.twin.PodsOn(name), d.staysWithItsNode)
	d.reportEvictionWebhooks(pods, name)
	return &drain{node: name, controlPlane: model.IsControlPlane(node), wasCordoned: node.Spec.Unschedulable, pods: pods}, nil
}

// advance makes one pass over the drains, forces one if all have stalled, and returns those that are finished.
func (d *drill) advance(ctx context.Context, active []*drain) (finished []*drain, err error) {
	if len(active) == 0 {
		return nil, nil
	}
	var pods []*corev1.Pod
	for _, drain := range active {
		pods = append(pods, drain.pods...)
	}
	var refused map[types.UID]string
	if refused, err = d.twin.Evict(ctx, pods); err != nil {
		return nil, err
	}
	if err := d.settleUpgrade(ctx, active[0].node); err != nil {
		return nil, err
	}
	for _, drain := range active {
		if drain.pods = d.twin.Remaining(drain.pods); len(drain.pods) == 0 {
			finished = append(finished, drain)
		}
	}
	if len(finished) > 0 || len(refused) < len(pods) {
		return finished, nil
	}
	return []*drain{active[0]}, d.forcePast(ctx, active[0], refused)
}

// restore returns the node, or removes it in favour of its successor, and waits for the workloads.
func (d *drill) restore(ctx context.Context, drained *drain) (err error) {
	switch {
	case d.options.Strategy == Surge:
		err = d.twin.Remove(ctx, drained.node)
	case !drained.wasCordoned:
		err = d.twin.Uncordon(ctx, drained.node)
	}
	if err == nil {
		err = d.settleUpgrade(ctx, drained.node)
	}
	d.takeStock()
	return err
}

func (d *drill) settleUpgrade(ctx context.Context, node string) error {
	changes, err := d.settle(ctx, node)
	for _, pod := range changes.Last {
		workload, lasting := d.workloadOf(pod), "until its replacement has started"
		if waiting := d.firstUnready(workload); d.twin.Ready(workload) == 0 && waiting != nil {
			lasting = fmt.Sprintf("while %s %s", waiting.Name, d.twin.WhyUnready(waiting))
		}
		d.reportOutage(workload, fmt.Sprintf("%s %s %s", d.lastReplica(workload), howItLeft(pod), pod.Spec.NodeName), lasting, pod.Spec.NodeName)
	}
	return err
}

func howItLeft(pod *corev1.Pod) string {
	if objects.Disruption(pod) == corev1.PodReasonPreemptionByScheduler {
		return "is preempted on"
	}
	return "leaves"
}

func (d *drill) reportEvictionWebhooks(pods []*corev1.Pod, node string) {
	for _, hook := range d.plan.Webhooks {
		// An eviction has no labels of its own.
		if hook.JudgesEvictions && slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return hook.Sees(d.plan.Namespaces[pod.Namespace], nil) }) {
			d.found.add(entry{
				code: finding.Unmodelled, object: hook.Configuration, nodes: []string{node},
				message: fmt.Sprintf("the webhook %s is asked about evictions, and may refuse or delay them; the twin calls no webhook", hook.Name),
				fix:     "find out from its documentation which evictions it holds, and waive the finding",
			})
		}
	}
}
