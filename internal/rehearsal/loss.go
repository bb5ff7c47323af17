package rehearsal

import (
	"context"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/reports"
)

// loseEach loses each node or zone in turn, and puts the twin back in between.
func (s *simulation) loseEach(ctx context.Context) error {
	if err := s.changeNodes(ctx); err != nil {
		return err
	}
	for done, step := range s.steps {
		s.progress.reach(done)
		s.progress.show("losing " + step.name)
		if err := s.twin.UndoLoss(ctx); err != nil {
			return err
		}
		nodes := slices.DeleteFunc(slices.Clone(step.nodes), func(node string) bool { return s.twin.Node(node) == nil })
		if len(nodes) == 0 { // the twin refused them, and has recorded that
			continue
		}
		s.history.addAction(reports.Action{Verb: reports.Baseline})
		s.history.addAction(reports.Action{Verb: reports.Lose, Target: step.name, Nodes: nodes})
		if err := s.lose(ctx, nodes); err != nil {
			return err
		}
		s.history.addAction(reports.Action{Verb: reports.Fence, Target: step.name})
		if err := s.fence(ctx, nodes); err != nil {
			return err
		}
		s.twin.RecordRedundancy()
		s.history.addAction(reports.Action{Verb: reports.End, Target: step.name})
	}
	return nil
}

// lose evicts the nodes' pods in the order of their tolerations. The time is computed from the cluster's timers, and never waited for.
func (s *simulation) lose(ctx context.Context, nodes []string) error {
	due := s.podsByToleration(nodes)
	if err := s.twin.Lose(ctx, nodes); err != nil {
		return err
	}
	if err := s.settle(ctx, reports.Steady{Node: nodes[0]}); err != nil {
		return err
	}
	// This is for the last of the nodes, since the node controller taints those of a zone one at a time.
	timing := s.result.Cluster.Timing
	untilTainted := timing.GracePeriod.Seconds + timing.TaintInterval.Seconds*reports.Seconds(len(nodes)-1)
	for _, tolerated := range slices.Sorted(maps.Keys(due)) {
		if err := s.remove(ctx, due[tolerated], s.twin.Delete); err != nil {
			return err
		}
		if err := s.settle(ctx, reports.Steady{Node: nodes[0], AfterSeconds: untilTainted + tolerated}); err != nil {
			return err
		}
	}
	return nil
}

// remove deletes the pods all at once, or one by one in the order of a repeat that has one.
func (s *simulation) remove(ctx context.Context, pods []*corev1.Pod, deleteAll func(context.Context, []*corev1.Pod) error) error {
	if s.order == nil {
		return deleteAll(ctx, pods)
	}
	s.order(pods)
	for _, pod := range pods {
		if err := deleteAll(ctx, []*corev1.Pod{pod}); err != nil {
			return err
		}
		if err := s.twin.AwaitReplacements(ctx); err != nil {
			return err
		}
	}
	return nil
}

// podsByToleration returns the pods that Kubernetes will evict, by how long they tolerate the loss.
func (s *simulation) podsByToleration(nodes []string) map[reports.Seconds][]*corev1.Pod {
	due := map[reports.Seconds][]*corev1.Pod{}
	for _, pod := range s.movablePodsOn(nodes...) {
		tolerated := objects.Tolerated(pod.Spec.Tolerations, []corev1.Taint{objects.UnreachableTaint})
		if !math.IsInf(float64(tolerated), 1) {
			due[tolerated] = append(due[tolerated], pod)
		}
	}
	return due
}

// fence does what a person would, once sure that the machines are off.
func (s *simulation) fence(ctx context.Context, nodes []string) error {
	if err := s.remove(ctx, s.movablePodsOn(nodes...), s.twin.ForceDelete); err != nil {
		return err
	}
	if err := s.settle(ctx, reports.Steady{Node: nodes[0]}); err != nil {
		return err
	}
	// A pod that tolerates everything is put back on the dead node for as long as that exists.
	for _, node := range nodes {
		if len(s.movablePodsOn(node)) == 0 {
			continue
		}
		if err := s.twin.Remove(ctx, node); err != nil {
			return err
		}
	}
	return s.settle(ctx, reports.Steady{Node: nodes[0]})
}

// zonesOf returns the nodes of the steps, by zone.
func zonesOf(steps []step, nodes []*corev1.Node) map[string][]string {
	zones := map[string][]string{}
	for _, step := range steps {
		for _, name := range step.nodes {
			if zone := objects.Zone(nodeNamed(nodes, name)); zone != "" {
				zones[zone] = finding.Union(zones[zone], name)
			}
		}
	}
	return zones
}
