package rehearsal

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/rehearsal/platform"
	"github.com/shakedown/shakedown/reports"
)

// A roll is the progress of one pool's upgrade.
type roll struct {
	*platform.Pool
	// waiting are the drains that have yet to begin, in order.
	waiting []*drain
	begun   bool
	// surge has the nodes that were added ahead of a drain, by the old node that each is for.
	surge map[string]string
}

// upgrade keeps as many drains going as each pool's roll allows.
func (s *simulation) upgrade(ctx context.Context) error {
	s.history.addAction(reports.Action{Verb: reports.Baseline})
	if err := s.changeNodes(ctx); err != nil {
		return err
	}
	waiting, done := s.drains(), 0
	var active []*drain
	for len(waiting)+len(active) > 0 {
		for len(waiting) > 0 && mayBegin(waiting[0], active) {
			s.progress.reach(done)
			s.progress.show("draining " + waiting[0].node)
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
			if !drained.isSurgeNode {
				done++
			}
		}
		r := active[0].roll
		active = slices.DeleteFunc(active, func(d *drain) bool { return slices.Contains(finished, d) })
		if len(active)+len(r.waiting) == 0 {
			waiting = append(r.drainsOfSurgeNodes(), waiting...)
		}
	}
	s.history.addAction(reports.Action{Verb: reports.End})
	return nil
}

func (s *simulation) drains() (drains []*drain) {
	rolls := map[*platform.Pool]*roll{}
	for _, step := range s.steps {
		if s.twin.Node(step.name) == nil { // the twin refused it, and has recorded that
			continue
		}
		pool := s.poolOf[step.name]
		if rolls[pool] == nil {
			rolls[pool] = &roll{Pool: pool, surge: map[string]string{}}
		}
		next := &drain{node: step.name, roll: rolls[pool]}
		next.unreplaced = pool.SurgeIfNeeded && s.overLimit(next.node, next.roll.waiting)
		drains, next.roll.waiting = append(drains, next), append(next.roll.waiting, next)
	}
	return drains
}

// drainsOfSurgeNodes is for a pool that reimages its nodes, and so has no use for its surge nodes in the end.
func (r *roll) drainsOfSurgeNodes() []*drain {
	for _, old := range r.Nodes {
		if name := r.surge[old]; name != "" {
			r.waiting = append(r.waiting, &drain{node: name, roll: r, isSurgeNode: true})
			delete(r.surge, old)
		}
	}
	return slices.Clone(r.waiting)
}

func mayBegin(next *drain, active []*drain) bool {
	if len(active) == 0 {
		return true
	}
	return next.roll == active[0].roll && len(active) < next.roll.Parallel
}

func (s *simulation) begin(ctx context.Context, d *drain) error {
	r := d.roll
	if !d.isSurgeNode {
		s.recordHolds(d)
		if err := s.addSurgeNodes(ctx, r); err != nil {
			return err
		}
	}
	if !r.begun {
		if err := s.markOldNodes(ctx, r); err != nil {
			return err
		}
	}
	r.waiting, r.begun = r.waiting[1:], true
	if err := s.settle(ctx, reports.Steady{Node: d.node}); err != nil {
		return err
	}
	if r.Drain == reports.NoDrain {
		s.history.addAction(reports.Action{Verb: reports.Restart, Target: d.node})
		return nil
	}
	if err := s.twin.Taint(ctx, r.Taint, d.node); err != nil {
		return err
	}
	if err := s.settle(ctx, reports.Steady{Node: d.node}); err != nil {
		return err
	}
	d.pods = s.podsToDrain(d)
	s.history.addAction(reports.Action{Verb: reports.Drain, Target: d.node, Pods: uidsOf(d.pods), ReplacesMachine: r.Strategy != reports.InPlace})
	return nil
}

// addSurgeNodes gives the next nodes to be drained theirs, as far as the pool's surge allows.
func (s *simulation) addSurgeNodes(ctx context.Context, r *roll) error {
	for _, next := range r.waiting {
		if len(r.surge) >= r.SurgeNodes || next.unreplaced {
			break
		}
		if r.surge[next.node] != "" {
			continue
		}
		r.surge[next.node] = s.twin.FreeName(next.node)
		if err := s.addReplacement(ctx, next.node, r.surge[next.node]); err != nil {
			return err
		}
	}
	return nil
}

func (s *simulation) markOldNodes(ctx context.Context, r *roll) error {
	var names []string
	for _, d := range r.waiting {
		names = append(names, d.node)
	}
	switch {
	case r.CordonsPool:
		return s.twin.Taint(ctx, r.Taint, names...)
	case r.SoftTaint.Key != "":
		return s.twin.Taint(ctx, r.SoftTaint, names...)
	default:
		return nil
	}
}

// complete returns, replaces or removes the node, and waits for the workloads.
func (s *simulation) complete(ctx context.Context, d *drain) error {
	if d.roll.Drain != reports.NoDrain {
		s.history.addAction(reports.Action{Verb: reports.Drained, Target: d.node})
		s.twin.RecordRedundancy()
	}
	if err := s.upgradeNode(ctx, d); err != nil {
		return err
	}
	if err := s.settle(ctx, reports.Steady{Node: d.node}); err != nil {
		return err
	}
	s.history.addAction(reports.Action{Verb: reports.Upgraded, Target: d.node})
	return nil
}

func (s *simulation) upgradeNode(ctx context.Context, d *drain) error {
	r := d.roll
	if r.Strategy == reports.InPlace {
		return s.twin.RestoreTaints(ctx, d.node)
	}
	if err := s.twin.Remove(ctx, d.node); err != nil || d.isSurgeNode || d.unreplaced {
		return err
	}
	switch {
	case r.Strategy == reports.Reimage:
		return s.addReplacement(ctx, d.node, d.node)
	case r.surge[d.node] == "":
		return s.addReplacement(ctx, d.node, s.twin.FreeName(d.node))
	default:
		delete(r.surge, d.node)
		return nil
	}
}

func (s *simulation) addReplacement(ctx context.Context, old, name string) error {
	node, about := s.poolOf[old].NewNode(s.twin.Original(old), name)
	return s.addNode(ctx, node, about)
}

func (s *simulation) addNode(ctx context.Context, node *corev1.Node, about reports.NewNode) error {
	delete(s.scaling.added, node.Name) // a name is used again once its node is gone
	s.history.add(reports.Entry{NewNode: &about})
	return s.twin.AddNode(ctx, node, about.Like)
}
