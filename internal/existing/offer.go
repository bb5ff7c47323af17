package existing

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/internal/lease"
	"github.com/shakedown/shakedown/internal/objects"
)

// Info describes the cluster, without the means to reach it.
func (t *Target) Info() clusters.Info {
	info := clusters.Info{Cluster: t.Cluster, Lacks: map[clusters.Capability]string{
		clusters.Own:       "it would harm a cluster that is in use",
		clusters.OpenStack: "a cloud is joined only to a cluster that the run creates",
	}}

	type condition struct {
		holds     bool
		otherwise string
	}
	offer := func(capability clusters.Capability, conditions ...condition) {
		for _, each := range conditions {
			if !each.holds {
				info.Lacks[capability] = each.otherwise
				return
			}
		}
		info.Capabilities = append(info.Capabilities, capability)
	}
	canaries := condition{t.Canaries != "", "name some with --canary-nodes"}
	offer(clusters.Kubelet, condition{!t.Cluster.SimulatedNodes, "the nodes are simulated"})
	offer(clusters.SecondNode, condition{len(t.Hosts) >= 2, "only one node is open to ordinary pods"})
	offer(clusters.Canaries, canaries)
	offer(clusters.ThirdNode, canaries, condition{len(t.Hosts) >= 3, "it takes a third canary"})
	offer(clusters.NoExecute, canaries, condition{t.Unevictable == "", unevictable(t.Unevictable)})
	offer(clusters.Power, canaries, condition{len(t.Settings.PowerOff) > 0, "set powerOff and powerOn in --config"})
	offer(clusters.ControlPlaneNode, condition{t.ControlPlane != "", "no node of the control plane is tainted, Ready and has room"})
	offer(clusters.VirtualNode, condition{t.Virtual != "", "the cluster has none that is Ready and has the provider's taint"})
	offer(clusters.StorageClass, condition{t.StorageClass != "", "name one with --storage-class"})
	offer(clusters.Pending,
		condition{t.Visit.Autoscaler == "" || t.AllowPending, t.Visit.Autoscaler + " may add nodes for them, so consent with --allow-pending"},
		condition{info.Has(clusters.Since(24)), "before 1.24 the scheduler's reasons count every node of the cluster"})
	return info
}

func unevictable(daemonSet string) string {
	return fmt.Sprintf("the taint would evict a pod of the DaemonSet %s, which evictableDaemonSets in --config does not name", daemonSet)
}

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
	add(true, "create the Lease %s/%s, which holds the journal", lease.Namespace, lease.Name)
	add(true, "create a PriorityClass %s* of %d, which never preempts", namePrefix, priority)
	add(true, "create a namespace %s* for each spec, with small pods of %s", namePrefix, cmp.Or(t.Image, objects.Image))
	add(t.PullSecret != "", "copy the Secret %s into each of those", t.PullSecret)
	add(true, "put those pods on %s", on)
	add(len(t.Hosts) > len(hosts), "put them on another open node, if one of those closes")
	add(used(clusters.Kubelet), "put one on each node that node/sweep visits")
	add(used(clusters.ControlPlaneNode), "put up to three on %s, of the control plane", t.ControlPlane)
	add(used(clusters.VirtualNode), "put up to three on the virtual node %s", t.Virtual)
	add(used(clusters.StorageClass), "create and delete volumes of the class %s", t.StorageClass)
	add(t.Canaries != "", "add labels %s* to %s", objects.Prefix, on)
	add(t.Canaries != "" && t.Visit.Autoscaler != "", "annotate them, to keep them from scale-down")
	add(t.Canaries != "", "add taints %s* to them, cordon them, evict our own pods from them, and fill their CPU with idle pods", objects.Prefix)
	add(used(clusters.Canaries), "create PersistentVolumes %s* of the host path /tmp, which no pod touches", namePrefix)
	add(used(clusters.NoExecute) && len(t.Settings.Evictable) > 0, "evict from them the pods of the DaemonSets %s, which return only if they tolerate the canary taint", strings.Join(t.Settings.Evictable, ", "))
	add(used(clusters.Power), "POWER OFF one of them at a time; while it is off, add its out-of-service taint and remove its unreachable one")
	return changes
}
