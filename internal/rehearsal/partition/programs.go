package partition

import (
	"slices"

	"github.com/shakedown/shakedown/internal/rehearsal/model"
)

// joinByPrograms ties a webhook's backend, an operator or an autoscaler to what stops while that is down.
func (s sets) joinByPrograms(cluster *model.Model, pdbsHold bool) {
	join := func(own []*model.Workload, needsIt func(*model.Group) bool) {
		// A DaemonSet's pods are not evicted, but they go with their nodes, whatever their PDB says.
		if len(own) == 0 || pdbsHold && keepsAReplica(cluster, movable(own)) {
			return
		}
		s.joinGroups(ofWorkload(own[0]), cluster, func(group *model.Group) bool { return slices.Contains(own, group.Workload) || needsIt(group) })
	}
	for _, webhook := range cluster.Webhooks {
		join(webhook.Backends, func(group *model.Group) bool { return webhook.MayHold(cluster.Namespaces[group.Namespace]) })
	}
	for _, operator := range cluster.Operators {
		manages := func(group *model.Group) bool {
			return group.Workload.Managed != nil && group.Workload.Managed.Operator == operator
		}
		join(operator.Own, func(group *model.Group) bool { return operator.Budget != "" || manages(group) })
		// An operator looks at all its pods before it lets one go.
		s.joinGroups(key{"operator", operator.Name}, cluster, manages)
	}
	for _, own := range cluster.Autoscalers {
		join(own, func(*model.Group) bool { return true })
	}
}

// keepsAReplica reports whether a drain would stall before it evicted the program's last Ready pod.
func keepsAReplica(cluster *model.Model, own []*model.Workload) bool {
	return slices.ContainsFunc(cluster.PDBs, func(pdb *model.PDB) bool {
		return pdb.Status.DesiredHealthy > 0 && len(pdb.Workloads) == 1 && slices.Contains(own, pdb.Workloads[0])
	})
}

// joinGroups also joins their nodes, since a DaemonSet's pod on a new node may wait too.
func (s sets) joinGroups(tie key, cluster *model.Model, joins func(*model.Group) bool) {
	for _, group := range cluster.Groups {
		if !joins(group) {
			continue
		}
		s.joinAll(tie, []*model.Workload{group.Workload})
		for _, pod := range group.Pods {
			if pod.Spec.NodeName != "" {
				s.join(tie, ofNode(pod.Spec.NodeName))
			}
		}
	}
}
