package twin

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
)

// verify lets Kubernetes act on what was loaded, and marks as unmodelled each workload that does not then stand as it did in the snapshot.
func (t *Twin) verify(ctx context.Context) error {
	if err := t.keepStuckPodsUnready(ctx); err != nil {
		return err
	}
	if err := t.refreshQuotas(ctx, slices.Collect(maps.Keys(t.model.Quotas))...); err != nil {
		return err
	}
	if err := t.quiesce(ctx); err != nil {
		return err
	}
	if err := t.verifyRefusals(ctx); err != nil {
		return err
	}
	for _, group := range t.model.Groups {
		if mismatch := t.mismatch(group); mismatch != "" && !t.Unmodelled(group.Workload) {
			t.markUnmodelled(group.Workload, "the twin does not match the snapshot: "+mismatch)
		}
	}
	pdbs := t.sortedPDBs()
	if err := t.awaitPDBs(ctx, pdbs); err != nil {
		return err
	}
	for _, pdb := range pdbs {
		if mismatch := pdb.mismatch(); mismatch != "" {
			for _, workload := range pdb.Workloads {
				if !t.Unmodelled(workload) { // which would explain it
					t.markUnmodelled(workload, "the twin does not match the snapshot: "+mismatch)
				}
			}
		}
	}
	return nil
}

// keepStuckPodsUnready is for a pod that the twin finds a node and the original does not. Ready, it would give its PDB headroom.
func (t *Twin) keepStuckPodsUnready(ctx context.Context) error {
	if err := t.await(ctx, "the scheduler's first answers", func() bool {
		for _, pod := range t.unsettled {
			if !bound(pod) && len(pod.Spec.SchedulingGates) == 0 && len(pod.Status.Conditions) == 0 {
				return false
			}
		}
		return true
	}); err != nil {
		return err
	}
	for _, pod := range t.unsettled {
		group := t.GroupOf(pod)
		if bound(pod) && slices.ContainsFunc(group.In(model.Stuck), func(stuck *model.Pod) bool { return stuck.Name == pod.Name }) {
			t.failing[group]++
		}
	}
	return nil
}

func (t *Twin) mismatch(group *model.Group) string {
	if group.DaemonSet != nil { // whose controller is right to remove a pod that it no longer wants there
		return ""
	}
	byName := t.inGroup[group].byName()
	for _, want := range group.In(model.Ready) {
		if got := byName[want.Name]; !serving(got) || got.Spec.NodeName != want.Spec.NodeName || t.nodes[got.Spec.NodeName] == nil {
			return fmt.Sprintf("%s does not stay Ready on %s", want.Name, want.Spec.NodeName)
		}
	}
	return ""
}

// mismatch passes over a PDB that counted other pods than the snapshot has, as one does when it is read a moment after them.
func (b *PDB) mismatch() string {
	was, is := b.Status, b.now.Status
	switch {
	case objects.SyncFailure(b.PodDisruptionBudget) != nil && objects.SyncFailure(b.now) == nil:
		return fmt.Sprintf("the PodDisruptionBudget %s is SyncFailed in the cluster, so it allows no eviction", b.Name)
	case was.ObservedGeneration == 0 || objects.SyncFailure(b.now) != nil || was.CurrentHealthy != is.CurrentHealthy ||
		slices.ContainsFunc(b.Workloads, func(workload *model.Workload) bool { return workload.Adjusted }):
		return ""
	case was.DesiredHealthy != is.DesiredHealthy:
		return fmt.Sprintf("the PodDisruptionBudget %s needs %d healthy pods in the cluster, and %d in the twin", b.Name, was.DesiredHealthy, is.DesiredHealthy)
	default:
		return ""
	}
}
