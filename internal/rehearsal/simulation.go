package rehearsal

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shakedown/shakedown/internal/rehearsal/bulk"
	"github.com/shakedown/shakedown/internal/rehearsal/twin"
	"github.com/shakedown/shakedown/reports"
)

// A simulation is one repeat of a rehearsal. It acts on the twin and records, and draws no conclusions.
type simulation struct {
	*rehearsal
	twin *twin.Twin
	// releases are the rehearsal's, but for a control.
	releases releases
	control  bool
	history  *history
	// steps are the rehearsal's, or those of them that a close call repeats.
	steps   []step
	scaling scaling
	// order is nil to evict a node's pods all at once, as kubectl does.
	order    evictionOrder
	progress *progress
}

// run records one repeat, to its end or to the error that it returns.
func (s *simulation) run(ctx context.Context) error {
	err := s.twin.RootCause(s.runStages(ctx))
	s.twin.StopRecording()
	if question, asked := errors.AsType[*bulk.InQuestion](err); asked {
		s.repeats--
		s.history.addAction(reports.Action{Verb: reports.Abandon, Detail: question.Reason})
	}
	return errors.Join(err, s.history.flush(), s.keepUp())
}

func (s *simulation) runStages(ctx context.Context) error {
	s.history.add(reports.Entry{Start: s.start()})
	for _, pool := range s.result.Rehearsal.Pools {
		s.history.add(reports.Entry{Pool: &pool})
	}
	s.twin.Record(s.history.add)
	for _, dryRun := range s.dryRuns {
		s.history.add(reports.Entry{DryRun: &dryRun})
	}
	stages := []func(context.Context) error{s.probeOtherNodes, s.probeRollouts, s.loseEach}
	if s.options.Kind == reports.Upgrade {
		stages[len(stages)-1] = s.upgrade
	}
	for _, stage := range stages {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	s.progress.reach(len(s.steps))
	s.progress.show("judging, and preparing any repeat")
	s.history.addAction(reports.Action{Verb: reports.Complete})
	return nil
}

func (s *simulation) start() *reports.Start {
	start := &reports.Start{
		Rehearsal:  s.options.Kind,
		Release:    s.releases.programs.Release.String(),
		Control:    s.control,
		Autoscaler: s.source.Autoscaler,
		Window:     reports.SecondsOf(s.options.Window),
	}
	if shard := s.result.Shard; shard != nil {
		start.Shard = shard.Index
	}
	if len(s.steps) < len(s.rehearsal.steps) {
		for _, step := range s.steps {
			start.Only = append(start.Only, step.nodes...)
		}
	}
	return start
}

// settle waits until the twin is steady, and records that. A webhook that is down is recorded and then
// bypassed, so that the rest is rehearsed too.
func (s *simulation) settle(ctx context.Context, steady reports.Steady) error {
	for bypassed := true; bypassed; {
		if err := s.twin.Settle(ctx); err != nil {
			return err
		}
		if err := s.scaleUp(ctx); err != nil {
			return err
		}
		bypassed = false
		for _, refusal := range s.twin.Refusals() {
			s.history.add(reports.Entry{RefusedCreation: &reports.RefusedCreation{
				Webhook:       refusal.Webhook.Name,
				Configuration: refusal.Webhook.Configuration,
				Pods:          uidsOf(refusal.Pods),
				Node:          steady.Node,
			}})
			if slices.ContainsFunc(refusal.Pods, s.isAwaited) {
				s.twin.Bypass(refusal.Webhook)
				bypassed = true
			}
		}
	}
	for _, refusal := range s.twin.NotAdmitted() {
		s.history.add(reports.Entry{RefusedCreation: &reports.RefusedCreation{Workload: refusal.Workload.ID, Message: refusal.Message, Node: steady.Node}})
	}
	s.recordLimits()
	s.history.add(reports.Entry{Steady: &steady})
	if err := s.history.flush(); err != nil {
		return err
	}
	return s.keepUp()
}

// isAwaited reports whether it matters to the outcome that the pod becomes Ready.
func (s *simulation) isAwaited(pod *corev1.Pod) bool {
	workload := s.twin.GroupOf(pod).Workload
	return workload.Kind.Serves() && !s.twin.Unmodelled(workload)
}

// movablePodsOn returns those that a drain or a loss takes off the nodes.
func (s *simulation) movablePodsOn(nodes ...string) (pods []*corev1.Pod) {
	for _, node := range nodes {
		pods = append(pods, s.twin.PodsOn(node)...)
	}
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return s.twin.GroupOf(pod).Workload.Kind.StaysOnNode() })
}

// changeNodes makes the changes of each node's platform, for every release that the upgrade arrives at.
// It then makes that the twin's checkpoint.
func (s *simulation) changeNodes(ctx context.Context) error {
	for _, original := range s.twin.Nodes() {
		for _, change := range s.poolOf[original.Name].Changes {
			if s.releases.passes(change.Minor) && s.twin.Edit(original.Name, change.Apply) {
				s.history.addAction(reports.Action{Verb: reports.ChangeNode, Target: original.Name, Detail: change.Description})
			}
		}
	}
	return s.twin.Checkpoint(ctx)
}

func uidsOf(pods []*corev1.Pod) (uids []types.UID) {
	for _, pod := range pods {
		uids = append(uids, pod.UID)
	}
	return uids
}
