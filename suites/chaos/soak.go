// Package chaos runs faults at random, and leaves the judging to the invariants.
package chaos

import (
	"context"
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/when"
	"github.com/shakedown/shakedown/framework/within"
	"github.com/shakedown/shakedown/framework/workload"
	"github.com/shakedown/shakedown/internal/objects"
)

// zones are A's, B's and C's.
var zones = []string{"east", "west", "centre"}

var _ = framework.Spec("chaos/soak", "under faults in a seeded order, every invariant holds and every workload recovers").
	Needs(clusters.Own).
	Slow().
	Run(func(ctx context.Context, f *framework.Fixture) {
		s := newSoak(ctx, f)
		began, played := time.Now(), 0
		for round := range rounds(f.Seed) {
			played++
			s.play(ctx, played, round)
			f.Checkpoint()
			if time.Since(began) >= f.Soak {
				break
			}
		}
		f.Note(fmt.Sprintf("rounds of faults: %d; %d would meet every fault", played, outages))
	})

// A soak has workloads that between them are subject to every rule of placement.
type soak struct {
	f             *framework.Fixture
	db, picky     *framework.Workload
	all, sentries []*framework.Workload
}

func newSoak(ctx context.Context, f *framework.Fixture) *soak {
	s := &soak{f: f}
	for i, node := range []string{f.A, f.B, f.C} {
		f.Inject(ctx, fault.Label(node, corev1.LabelTopologyZone, zones[i]))
		s.sentries = append(s.sentries, f.Deploy(ctx, "sentry-"+zones[i], workload.OnNode(node), workload.TolerateEverything()))
	}
	f.SetSites(ctx, "shop", "shop", "office")
	web := f.Deploy(ctx, "web", workload.Replicas(3), workload.PreferApart(corev1.LabelHostname))
	s.db = f.Deploy(ctx, "db", workload.As(workload.StatefulSet), workload.Replicas(2), workload.RequireApart(corev1.LabelTopologyZone))
	s.picky = f.Deploy(ctx, "picky", workload.Replicas(2), workload.Select(framework.Site, "shop"), workload.HostPort(8082), f.TolerateC(ctx))
	agent := f.Deploy(ctx, "agent", workload.As(workload.DaemonSet), workload.Replicas(2))
	s.all = append([]*framework.Workload{web, s.db, s.picky, agent}, s.sentries...)
	for _, each := range s.all {
		each.Running(ctx)
	}
	web.Guard(ctx, 2)
	return s
}

func (s *soak) play(ctx context.Context, number int, r round) {
	f := s.f
	change := s.change(r)
	outage, silenced := s.outage(r)
	f.By(fmt.Sprintf("round %d: %s, then %s", number, change, outage[len(outage)-1]))
	f.Inject(ctx, change)
	if silenced != "" {
		s.lose(ctx, silenced, outage[0], r.evicts)
	} else {
		f.Inject(ctx, outage...)
		f.WaitOut(ctx, when.Injected(outage[len(outage)-1]), f.Timing.Slack.Seconds.Duration())
	}
	for _, each := range slices.Backward(outage) {
		f.Undo(ctx, each)
	}

	healed, recovered := fmt.Sprintf("round %d is healed", number), fmt.Sprintf("round %d has recovered", number)
	f.By(healed)
	f.Undo(ctx, change)
	_, limit, _ := within.Recovery().Bounds(f.Timing, true)
	s.recover(ctx, time.Now().Add(limit.Duration()))
	f.By(recovered)
	f.Measure(ctx, "recovery", when.Step(healed), when.Step(recovered), within.Recovery())
}

// lose kills a pod once the node is lost, so that the scheduler has a choice to make under both faults.
func (s *soak) lose(ctx context.Context, node string, outage fault.Fault, evicts bool) {
	f := s.f
	f.Given(node+" is sending heartbeats", func() { f.Await(ctx, when.Heartbeat(node)) })
	f.Inject(ctx, outage)
	f.MeasureLoss(ctx, node, nil)
	if pods := s.picky.Placement(ctx).Pods; len(pods) > 0 {
		f.Inject(ctx, fault.KillPod(f.Namespace, pods[0].Name))
	}
	if evicts {
		f.WaitOut(ctx, when.NotReady(node), (f.Timing.Toleration.Seconds + f.Timing.Slack.Seconds).Duration())
	}
}

// recover does not take a pod's status on trust until its node has started a new pod.
func (s *soak) recover(ctx context.Context, deadline time.Time) {
	f := s.f
	for _, node := range []string{f.A, f.B, f.C} {
		Eventually(ctx, f.Node).WithArguments(node).WithTimeout(time.Until(deadline)).Should(Satisfy(objects.NodeReady), "want %s Ready again", node)
	}
	for _, sentry := range s.sentries {
		sentry.RollOut(ctx)
	}
	for _, each := range slices.Concat(s.sentries, s.all) {
		Eventually(ctx, each.Placement).WithTimeout(time.Until(deadline)).Should(RunAll())
	}
}
