// Package chaos runs faults at random, and leaves the judging to the invariants.
package chaos

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/workload"
)

// stateful names the StatefulSet, and so its pods.
const stateful = "db"

// zones are A's, B's and C's.
var zones = []string{"east", "west", "centre"}

var _ = framework.Spec("chaos/soak", "under faults in a seeded order, every invariant holds and every workload recovers").
	Needs(clusters.Own).
	Slow().
	Run(func(ctx context.Context, f *framework.Fixture) {
		s := newSoak(ctx, f)
		began, completed := time.Now(), 0
		for round := range rounds(f.Seed) {
			completed++
			s.runRound(ctx, completed, round)
			f.Checkpoint()
			if time.Since(began) >= f.Soak {
				break
			}
		}
		f.Note(fmt.Sprintf("rounds of faults: %d; %d would meet every fault", completed, outages))
	})

// A soak has workloads that are subject to different rules of placement.
type soak struct {
	f *framework.Fixture
	// scheduled are the workloads whose pods may go to more than one node. A sentry is bound to its own.
	scheduled, sentries, all []*framework.Workload
	// refusals are the reasons for which pods have failed so far.
	refusals []string
}

func newSoak(ctx context.Context, f *framework.Fixture) *soak {
	s := &soak{f: f}
	for i, node := range []string{f.A, f.B, f.C} {
		f.Inject(ctx, fault.Label(node, corev1.LabelTopologyZone, zones[i]))
		s.sentries = append(s.sentries, f.Deploy(ctx, "sentry-"+zones[i], workload.OnNode(node), workload.TolerateEverything()))
	}
	f.SetSites(ctx, "shop", "shop", "office")
	web := f.Deploy(ctx, "web", workload.Replicas(3), workload.PreferApart(corev1.LabelHostname))
	db := f.Deploy(ctx, stateful, workload.As(workload.StatefulSet), workload.Replicas(2), workload.RequireApart(corev1.LabelTopologyZone))
	picky := f.Deploy(ctx, "picky", workload.Replicas(2), workload.Select(framework.Site, "shop"), workload.HostPort(8082), f.TolerateC(ctx))
	agent := f.Deploy(ctx, "agent", workload.As(workload.DaemonSet), workload.Replicas(2))
	s.scheduled = []*framework.Workload{web, db, picky}
	s.all = slices.Concat(s.sentries, s.scheduled, []*framework.Workload{agent})
	for _, each := range s.all {
		each.Running(ctx)
	}
	web.AddPDB(ctx, 2)
	return s
}
