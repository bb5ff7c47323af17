package rehearsal

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/internal/rehearsal/twin"
	"github.com/shakedown/shakedown/reports"
)

// A loss is that of one node or zone. Its clock is worked out from the cluster's timers, and never waited for.
type loss struct {
	*drill
	step
	casualties map[*model.Workload]*casualty
}

// A casualty is a workload that lost Ready pods.
type casualty struct {
	reports.Recovery
	nodes []string
	// down is true if it lost all of them, and backAfter is when it had one again.
	down      bool
	backAfter reports.Seconds
	// waitsFor says what kept it short when the cluster had done all that it could.
	waitsFor string
}

func (d *drill) loseEach(ctx context.Context) error {
	if err := d.applyKubeadmChanges(ctx); err != nil {
		return err
	}
	if err := d.twin.Checkpoint(ctx); err != nil {
		return err
	}
	for done, step := range d.steps {
		d.progress(done, "losing "+step.name)
		if err := d.twin.Reset(ctx); err != nil {
			return err
		}
		d.takeBaseline()
		step.nodes = slices.DeleteFunc(slices.Clone(step.nodes), func(node string) bool { return d.twin.Node(node) == nil })
		if len(step.nodes) == 0 { // the twin refused them, and says so
			continue
		}
		if err := (&loss{d, step, map[*model.Workload]*casualty{}}).play(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (l *loss) play(ctx context.Context) error {
	l.reviewControlPlane()
	due := l.countCasualties()
	if err := l.twin.Lose(ctx, l.nodes); err != nil {
		return err
	}
	for workload, hit := range l.casualties {
		hit.down = l.twin.Ready(workload) == 0
	}
	if err := l.settleAt(ctx, 0); err != nil {
		return err
	}
	for _, tolerated := range slices.Sorted(maps.Keys(due)) {
		if err := l.twin.Delete(ctx, due[tolerated]); err != nil {
			return err
		}
		if err := l.settleAt(ctx, l.untilTainted()+tolerated); err != nil {
			return err
		}
	}
	for workload, hit := range l.casualties {
		if pod := l.firstUnready(workload); pod != nil && l.lacks(workload) > 0 {
			hit.waitsFor = pod.Name + " " + l.twin.WhyUnready(pod)
		}
	}
	l.reportCasualties()
	return l.fence(ctx)
}

// countCasualties returns the pods that Kubernetes will evict, by how long they tolerate the loss.
func (l *loss) countCasualties() map[reports.Seconds][]*corev1.Pod {
	due := map[reports.Seconds][]*corev1.Pod{}
	for _, node := range l.nodes {
		l.reviewDisks(node)
		for _, pod := range l.twin.PodsOn(node) {
			if tolerated := objects.Tolerated(pod.Spec.Tolerations, []corev1.Taint{twin.Unreachable}); !math.IsInf(float64(tolerated), 1) && !l.staysWithItsNode(pod) {
				due[tolerated] = append(due[tolerated], pod)
			}
			if workload := l.workloadOf(pod); workload.Serves() && objects.PodReady(pod) {
				l.hit(workload, node)
			}
		}
	}
	return due
}

func (l *loss) hit(workload *model.Workload, node string) {
	if l.casualties[workload] == nil {
		l.casualties[workload] = &casualty{Recovery: reports.Recovery{Step: l.name, Object: workload.Name, Ready: l.baseline[workload]}}
	}
	hit := l.casualties[workload]
	hit.nodes = union(hit.nodes, []string{node})
	hit.Lost++
}

// untilTainted is for the last of the nodes, since the node controller taints a zone's one at a time.
func (l *loss) untilTainted() reports.Seconds {
	timing := l.result.Cluster.Timing
	return timing.GracePeriod.Seconds + timing.TaintInterval.Seconds*reports.Seconds(len(l.nodes)-1)
}

func (l *loss) settleAt(ctx context.Context, now reports.Seconds) error {
	changes, err := l.settle(ctx, l.nodes[0])
	for _, pod := range changes.Last {
		if workload := l.workloadOf(pod); !slices.Contains(l.nodes, pod.Spec.NodeName) {
			l.reportOutage(workload, fmt.Sprintf("with %s lost, %s is preempted on %s", l.name, l.lastReplica(workload), pod.Spec.NodeName), "until it finds room", l.nodes[0])
		}
	}
	for workload, hit := range l.casualties {
		if returned := min(hit.Lost, hit.Lost-l.lacks(workload)); returned > hit.Returned {
			if hit.Returned == 0 {
				hit.backAfter = now
			}
			hit.Returned, hit.AfterSeconds = returned, now
		}
	}
	return err
}

func (l *loss) reportCasualties() {
	for _, workload := range l.plan.Workloads {
		hit := l.casualties[workload]
		if hit == nil {
			continue
		}
		if workload.Kind != model.Daemon && l.twin.Unmodelled(workload) == "" {
			l.recoveries = append(l.recoveries, hit.Recovery)
		}
		if !hit.down {
			continue
		}
		lasting := "until someone steps in"
		if hit.Returned > 0 {
			lasting = fmt.Sprintf("for about %s, by the grace period and its toleration", hit.backAfter.Duration())
		}
		l.reportOutage(workload, fmt.Sprintf("%s goes down with %s", l.lastReplica(workload), l.name), lasting, hit.nodes[0])
	}
}

// fence does what a person would, once sure that the machines are off, to learn which workloads were waiting for that.
func (l *loss) fence(ctx context.Context) error {
	stranded := func() (pods []*corev1.Pod) {
		for _, node := range l.nodes {
			pods = append(pods, slices.DeleteFunc(l.twin.PodsOn(node), l.staysWithItsNode)...)
		}
		return pods
	}
	if err := l.twin.ForceDelete(ctx, stranded()); err != nil {
		return err
	}
	if _, err := l.settle(ctx, l.nodes[0]); err != nil {
		return err
	}
	// A pod that tolerates everything is put back on the dead node for as long as that exists.
	for _, pod := range stranded() {
		if node := pod.Spec.NodeName; l.twin.Node(node) != nil {
			if err := l.twin.Remove(ctx, node); err != nil {
				return err
			}
		}
	}
	if _, err := l.settle(ctx, l.nodes[0]); err != nil {
		return err
	}
	for _, workload := range l.plan.Workloads {
		if hit := l.casualties[workload]; hit != nil && workload.Kind == model.Daemon {
			l.baseline[workload] -= hit.Lost
		} else if hit != nil && hit.waitsFor != "" && hit.Lost-l.lacks(workload) > hit.Returned {
			l.report(workload, finding.NeedsFencing, fmt.Sprintf("with %s lost, %s; it returns only once the node is fenced", l.name, hit.waitsFor),
				"once the machine is known to be off, taint its node node.kubernetes.io/out-of-service=nodeshutdown:NoExecute or delete it; a remediation controller can do that for you", hit.nodes...)
		}
	}
	l.reportShortfalls("with " + l.name + " lost, even after fencing")
	return nil
}
