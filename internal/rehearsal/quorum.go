package rehearsal

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
)

// reviewControlPlane says when a loss takes the control plane with it. The twin's lives on, so it cannot show that.
func (l *loss) reviewControlPlane() {
	lost := func(node string) bool { return slices.Contains(l.nodes, node) }
	// etcd may have nodes of its own, which carry no role.
	hosts := map[string]bool{}
	count := func(program string) (all, left int) {
		for _, workload := range l.plan.Workloads {
			if workload.Kind != model.Static || !strings.HasPrefix(workload.Name, "Pod/kube-system/"+program+"-") {
				continue
			}
			pods := l.twin.PodsOf(workload)
			for _, pod := range pods {
				hosts[pod.Spec.NodeName] = true
			}
			if all++; slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return objects.PodReady(pod) && !lost(pod.Spec.NodeName) }) {
				left++
			}
		}
		return all, left
	}
	members, membersLeft := count("etcd")
	servers, serversLeft := count("kube-apiserver")
	masters := slices.DeleteFunc(l.twin.Nodes(), func(node *corev1.Node) bool { return !model.IsControlPlane(node) })
	first := slices.IndexFunc(l.nodes, func(node string) bool { return hosts[node] || model.IsControlPlane(l.twin.Node(node)) })
	const consequence = "nothing is rescheduled until the control plane is back, which the other findings take for granted"
	switch {
	case first < 0:
	case members > 0 && 2*membersLeft <= members || servers > 0 && serversLeft == 0:
		l.found.add(entry{
			code: finding.Outage, object: "ControlPlane/kube-system", nodes: []string{l.nodes[first]},
			message: fmt.Sprintf("with %s lost, %d of %d etcd members and %d of %d API servers are left: %s", l.name, membersLeft, members, serversLeft, servers, consequence),
			fix:     "run etcd and the API server on three nodes, in three zones",
		})
	case len(masters) > 0 && !slices.ContainsFunc(masters, func(node *corev1.Node) bool { return !lost(node.Name) }):
		l.remarks = append(l.remarks, fmt.Sprintf("no control-plane node is left with %s lost: %s", l.name, consequence))
	}
}
