package invariant

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shakedown/shakedown/internal/openstack/keystone"
	"github.com/shakedown/shakedown/reports"
)

// The auditor in these tests looks 3 s back from an act, and 1 s ahead.
const lag, slack = 1, 2

// A script is a history under construction. Its entries may be added in any order.
type script struct{ history reports.History }

func (s *script) add(at reports.Seconds, entry reports.Entry) {
	entry.At = at
	s.history = append(s.history, entry)
}

// twoNodes starts with a and b, in zones of their own, each with capacity for 2 CPUs.
func twoNodes() *script {
	s := &script{}
	s.node(0, "a", func(*reports.Node) {})
	s.node(0, "b", func(*reports.Node) {})
	return s
}

func (s *script) node(at reports.Seconds, name string, edit func(*reports.Node)) {
	node := &reports.Node{Name: name, Ready: true, Labels: map[string]string{corev1.LabelTopologyZone: name}, Allocatable: corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("2"), corev1.ResourcePods: resource.MustParse("1000"),
	}}
	edit(node)
	s.add(at, reports.Entry{Node: node})
}

func (s *script) taintA(at reports.Seconds, effect corev1.TaintEffect, keys ...string) {
	s.node(at, "a", func(node *reports.Node) {
		for _, key := range keys {
			node.Taints = append(node.Taints, corev1.Taint{Key: key, Effect: effect})
		}
	})
}

// pod takes what comes before a # in the uid for the name.
func (s *script) pod(at reports.Seconds, uid string, state reports.Pod) {
	state.Namespace, state.UID = "shop", types.UID(uid)
	state.Name, _, _ = strings.Cut(uid, "#")
	s.add(at, reports.Entry{Pod: &state})
}

func (s *script) bind(at reports.Seconds, uid, node string, demands reports.Demands) {
	s.pod(at, uid, reports.Pod{Demands: &demands})
	s.pod(at, uid, reports.Pod{Node: node, Started: true, Ready: true})
}

func (s *script) evictFromA(at reports.Seconds, uid, by string) {
	s.pod(at, uid, reports.Pod{Node: "a", Started: true, Ready: true, Terminating: true, Disruption: by})
}

func (s *script) remove(at reports.Seconds, uid, node string) {
	s.pod(at, uid, reports.Pod{Node: node, Started: true, Deleted: true})
}

func (s *script) capsule(at reports.Seconds, method, id, pod string) {
	s.add(at, reports.Entry{Call: &reports.Call{Service: keystone.Zun, Method: method, Status: http.StatusAccepted, Object: id, Pod: types.UID(pod)}})
}

func (s *script) audited() *Auditor {
	slices.SortStableFunc(s.history, func(a, b reports.Entry) int { return cmp.Compare(a.At, b.At) })
	auditor := New(lag, slack)
	for _, entry := range s.history {
		auditor.Observe(entry)
	}
	return auditor
}

func (s *script) verdict() string { return s.audited().FinalViolation() }

var (
	webLabels = map[string]string{"app": "web"}
	web       = reports.Demands{Labels: webLabels}
	stateful  = reports.Demands{Owner: "StatefulSet"}
	webByZone = []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelTopologyZone, LabelSelector: &metav1.LabelSelector{MatchLabels: webLabels}}}
)

var inZoneB = &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
	{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{"b"}},
}}}}

func cpus(amount string) reports.Demands {
	return reports.Demands{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}}
}

func onPort(port int32) reports.Demands {
	return reports.Demands{HostPorts: []corev1.ContainerPort{{HostPort: port, Protocol: corev1.ProtocolTCP}}}
}

func tolerating(seconds *int64) reports.Demands {
	return reports.Demands{Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists, TolerationSeconds: seconds}}}
}
