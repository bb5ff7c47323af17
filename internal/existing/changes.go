package existing

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/internal/existing/lock"
	"github.com/shakedown/shakedown/internal/kube/objects"
)

// Changes says all that a run with these capabilities in use may do to the cluster.
func (t *Target) Changes(used func(clusters.Capability) bool) []string {
	hosts := t.Hosts
	if t.Canaries == "" {
		hosts = hosts[:min(2, len(hosts))]
	}
	on := strings.Join(hosts, ", ")
	var changes []string
	add := func(applies bool, format string, words ...any) {
		if applies {
			changes = append(changes, fmt.Sprintf(format, words...))
		}
	}
	for _, entry := range t.Earlier {
		add(true, "first undo, of an earlier run: %s", entry.Fault)
	}
	add(true, "create the Lease %s/%s, which holds the journal", lock.Namespace, lock.Name)
	add(true, "create a PriorityClass %s* of %d, which never preempts", namePrefix, priority)
	add(true, "create a namespace %s* for each spec, with small pods of %s", namePrefix, cmp.Or(t.Image, objects.Image))
	add(t.PullSecret != "", "copy the Secret %s into each of those", t.PullSecret)
	add(true, "put those pods on %s", on)
	add(len(t.Hosts) > len(hosts), "put them on another open node, if one of those closes")
	add(used(clusters.Kubelet), "put one on each node that node/sweep checks")
	add(used(clusters.ControlPlaneNode), "put up to three on %s, of the control plane", t.ControlPlane)
	add(used(clusters.VirtualNode), "put up to three on the virtual node %s", t.Virtual)
	add(used(clusters.StorageClass), "create and delete volumes of the class %s", t.StorageClass)
	add(t.Canaries != "", "add labels %s* to %s", objects.Prefix, on)
	add(t.Canaries != "" && t.Visit.Autoscaler != "", "annotate them, to keep them from scale-down")
	add(t.Canaries != "", "add taints %s* to them, cordon them, evict our own pods from them, and fill their CPU with idle pods", objects.Prefix)
	add(used(clusters.Canaries), "create PersistentVolumes %s* of the host path /tmp, which no pod touches", namePrefix)
	add(used(clusters.NoExecute) && len(t.Settings.Evictable) > 0,
		"evict from them the pods of the DaemonSets %s, which return only if they tolerate the canary taint", strings.Join(t.Settings.Evictable, ", "))
	add(used(clusters.Power), "POWER OFF one of them at a time; while it is off, add its out-of-service taint and remove its unreachable one")
	return changes
}
