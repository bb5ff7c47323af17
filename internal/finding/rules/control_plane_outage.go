package rules

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/reports"
)

// controlPlaneOutage reports a loss that takes the control plane with it. It goes by the static pods, since the twin's own control plane lives on.
func controlPlaneOutage(j *judge, entry reports.Entry) {
	if !did(entry, reports.Lose) {
		return
	}
	const consequence = "nothing is rescheduled until the control plane is back, which the other findings take for granted"
	etcd, apiServers := staticPodsOf(j, "etcd"), staticPodsOf(j, "kube-apiserver")
	// etcd may have nodes of its own, which carry no role.
	first := slices.IndexFunc(j.Loss.Nodes, func(node string) bool {
		return slices.Contains(etcd.nodes, node) || slices.Contains(apiServers.nodes, node) || j.NodeIs(node, objects.IsControlPlane)
	})
	if first < 0 {
		return
	}
	if etcd.all > 0 && 2*etcd.left <= etcd.all || apiServers.all > 0 && apiServers.left == 0 {
		j.found.Add(finding.Draft{
			Code:   finding.Outage,
			Object: "ControlPlane/kube-system",
			Nodes:  []string{j.Loss.Nodes[first]},
			Message: fmt.Sprintf("with %s lost, %d of %d etcd members and %d of %d API servers are left: %s",
				j.Loss.Name, etcd.left, etcd.all, apiServers.left, apiServers.all, consequence),
			Fix: "run etcd and the API server on three nodes, in three zones",
		})
		return
	}
	nodes := slices.DeleteFunc(j.Nodes(), func(node *corev1.Node) bool { return !objects.IsControlPlane(node) })
	if len(nodes) > 0 && !slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return !j.Loss.Has(node.Name) }) {
		j.notes = append(j.notes, fmt.Sprintf("no control-plane node is left with %s lost: %s", j.Loss.Name, consequence))
	}
}

// staticPods are those of one program of the control plane.
type staticPods struct {
	nodes []string
	// left counts those that are Ready, on a node that is not being lost.
	all, left int
}

func staticPodsOf(j *judge, program string) (found staticPods) {
	for _, workload := range j.Workloads {
		if workload.Kind != reports.Static || !strings.HasPrefix(workload.Name, "Pod/kube-system/"+program+"-") {
			continue
		}
		found.all++
		for _, pod := range workload.Pods() {
			found.nodes = append(found.nodes, pod.Node)
			if pod.Ready && !j.Loss.Has(pod.Node) {
				found.left++
			}
		}
	}
	return found
}
