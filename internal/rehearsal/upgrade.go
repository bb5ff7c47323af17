package rehearsal

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/rehearsal/platform"
	"github.com/shakedown/shakedown/reports"
)

// A drain is one that is under way.
type drain struct {
	// node is as it was before its upgrade.
	node     *corev1.Node
	platform *platform.Platform
	pool     platform.Pool
	strategy platform.Strategy
	// pods are those still to go, of the ones that were there at the start. Like kubectl, we do not look again.
	pods []*corev1.Pod
}

// upgrade keeps up to --parallel drains going.
func (s *simulation) upgrade(ctx context.Context) error {
	s.history.addAction(reports.Action{Verb: reports.Baseline})
	if err := s.changeNodes(ctx); err != nil {
		return err
	}
	if err := s.twin.Checkpoint(ctx); err != nil {
		return err
	}
	waiting, done := s.drains(), 0
	var active []*drain
	for len(waiting)+len(active) > 0 {
		for len(waiting) > 0 && s.mayBegin(waiting[0], active) {
			s.progress(done, "draining "+waiting[0].node.Name)
			if err := s.begin(ctx, waiting[0]); err != nil {
				return err
			}
			active, waiting = append(active, waiting[0]), waiting[1:]
		}
		finished, err := s.advance(ctx, active)
		if err != nil {
			return err
		}
		for _, drained := range finished {
			if err := s.complete(ctx, drained); err != nil {
				return err
			}
			done++
		}
		active = slices.DeleteFunc(active, func(d *drain) bool { return slices.Contains(finished, d) })
	}
	s.history.addAction(reports.Action{Verb: reports.End})
	return nil
}

func (s *simulation) drains() (drains []*drain) {
	for _, step := range s.steps {
		node := s.twin.Node(step.name)
		if node == nil { // the twin refused it, and has recorded that
			continue
		}
		managing, pool := platform.Of(node)
		drains = append(drains, &drain{node: node, platform: managing, pool: pool, strategy: s.options.strategyFor(node)})
	}
	return drains
}

func (s *simulation) mayBegin(next *drain, active []*drain) bool {
	if len(active) == 0 {
		return true
	}
	return len(active) < s.options.Parallel && next.pool == active[0].pool && !next.pool.OneAtATime
}

func (s *simulation) begin(ctx context.Context, d *drain) error {
	name := d.node.Name
	if err := d.strategy.BeforeDrain(ctx, s.twin, d.node); err != nil {
		return err
	}
	if err := s.settle(ctx, reports.Steady{Node: name}); err != nil {
		return err
	}
	if err := s.twin.Cordon(ctx, name); err != nil {
		return err
	}
	if err := s.settle(ctx, reports.Steady{Node: name}); err != nil {
		return err
	}
	d.pods = s.movablePodsOn(name)
	s.history.addAction(reports.Action{Verb: reports.Drain, Target: name, Pods: uidsOf(d.pods), ReplacesMachine: d.strategy.ReplacesMachine()})
	return nil
}

// advance makes one pass over the drains, and returns those that are finished. They are all blocked when, with the
// twin steady and no node about to come back, the eviction API refuses every pod that is left. The first is then forced.
func (s *simulation) advance(ctx context.Context, active []*drain) (finished []*drain, _ error) {
	var pods []*corev1.Pod
	for _, d := range active {
		pods = append(pods, d.pods...)
	}
	moves := s.twin.Moves()
	refused, err := s.evict(ctx, pods)
	if err != nil {
		return nil, err
	}
	if err := s.settle(ctx, reports.Steady{Node: active[0].node.Name}); err != nil {
		return nil, err
	}
	for _, d := range active {
		d.pods = s.twin.Remaining(d.pods)
		if len(d.pods) == 0 {
			finished = append(finished, d)
		}
	}
	if len(finished) > 0 || refused < len(pods) || s.twin.Moves() != moves {
		return finished, nil
	}
	return []*drain{active[0]}, s.force(ctx, active[0])
}

func (s *simulation) evict(ctx context.Context, pods []*corev1.Pod) (refused int, _ error) {
	if s.order == nil {
		return s.twin.Evict(ctx, pods)
	}
	s.order(pods)
	for _, pod := range pods {
		more, err := s.twin.Evict(ctx, []*corev1.Pod{pod})
		if err != nil {
			return 0, err
		}
		refused += more
		if err := s.twin.AwaitReplacements(ctx); err != nil {
			return 0, err
		}
	}
	return refused, nil
}

// force deletes the pods that block a drain, so that the rest of the upgrade is rehearsed too.
func (s *simulation) force(ctx context.Context, d *drain) error {
	s.history.addAction(reports.Action{Verb: reports.Force, Target: d.node.Name, Pods: uidsOf(d.pods), Detail: d.platform.WhenBlocked})
	if err := s.twin.Delete(ctx, d.pods); err != nil {
		return err
	}
	return s.settle(ctx, reports.Steady{Node: d.node.Name})
}

// complete returns or removes the node, and waits for the workloads.
func (s *simulation) complete(ctx context.Context, d *drain) error {
	s.history.addAction(reports.Action{Verb: reports.Drained, Target: d.node.Name})
	if err := d.strategy.AfterDrain(ctx, s.twin, d.node); err != nil {
		return err
	}
	if err := s.settle(ctx, reports.Steady{Node: d.node.Name}); err != nil {
		return err
	}
	s.history.addAction(reports.Action{Verb: reports.Upgraded, Target: d.node.Name})
	return nil
}
