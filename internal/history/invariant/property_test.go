package invariant

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/testsupport/seeded"
	"github.com/shakedown/shakedown/reports"
)

// A model is a tiny cluster that is run by the rules, or told to break one. Its scheduler sees the nodes
// up to the slack late, and its recorder sees them up to the lag early or late, as against the pods.
type model struct {
	*script
	t    *rapid.T
	now  reports.Seconds
	skew reports.Seconds
	// past has each node's states, and pods those that are alive.
	past map[string]*timeline[modelNode]
	pods []modelPod
}

type modelNode struct{ tainted, cordoned, fast bool }

type modelPod struct {
	uid, node                          string
	tolerant, wantsFast, onPort, apart bool
	cpus                               int
}

func simulate(t *rapid.T) *model {
	m := &model{script: &script{}, t: t, now: lag, skew: reports.Seconds(rapid.IntRange(-9, 9).Draw(t, "skew")) / 10, past: map[string]*timeline[modelNode]{}}
	m.setNode("a", modelNode{})
	m.setNode("b", modelNode{})
	m.now += slack
	for range rapid.IntRange(0, 60).Draw(t, "steps") {
		m.now += reports.Seconds(rapid.IntRange(1, 15).Draw(t, "pause")) / 10
		switch node := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "node"); rapid.IntRange(0, 3).Draw(t, "action") {
		case 0:
			m.setNode(node, modelNode{m.flip(), m.flip(), m.flip()})
		case 1:
			if len(m.pods) > 0 {
				m.remove(m.now, m.pods[0].uid, m.pods[0].node)
				m.pods = m.pods[1:]
			}
		default:
			seen := m.now - reports.Seconds(rapid.IntRange(0, 10*slack-1).Draw(t, "staleness"))/10
			if pod := m.drawPod(node); m.fits(pod, m.past[node].during(seen, seen)[0]) {
				m.place(pod)
			}
		}
	}
	return m
}

func (m *model) flip() bool { return rapid.Bool().Draw(m.t, "flip") }

func (m *model) setNode(name string, state modelNode) {
	in(m.past, name).add(state, m.now, never)
	m.node(m.now+m.skew, name, func(node *reports.Node) {
		node.Unschedulable, node.Labels["fast"] = state.cordoned, fmt.Sprint(state.fast)
		if state.tainted {
			node.Taints = []corev1.Taint{{Key: "reserved", Effect: corev1.TaintEffectNoSchedule}}
		}
	})
}

func (m *model) drawPod(node string) modelPod {
	return modelPod{
		uid: fmt.Sprint("web#", len(m.history)), node: node, cpus: rapid.IntRange(0, 2).Draw(m.t, "cpus"),
		tolerant: m.flip(), wantsFast: m.flip(), onPort: m.flip(), apart: m.flip(),
	}
}

func (m *model) fits(pod modelPod, node modelNode) bool {
	used := pod.cpus
	for _, other := range m.pods {
		if other.node != pod.node {
			continue
		}
		if used += other.cpus; pod.onPort && other.onPort || pod.apart || other.apart {
			return false
		}
	}
	return used <= 2 && (pod.tolerant || !node.tainted && !node.cordoned) && (node.fast || !pod.wantsFast)
}

func (m *model) place(pod modelPod) {
	demands := cpus(fmt.Sprint(pod.cpus))
	demands.Labels = webLabels
	if pod.tolerant {
		demands.Tolerations = tolerating(nil).Tolerations
	}
	if pod.wantsFast {
		demands.NodeSelector = map[string]string{"fast": "true"}
	}
	if pod.onPort {
		demands.HostPorts = onPort(80).HostPorts
	}
	if pod.apart {
		demands.PodAntiAffinity = webByZone
	}
	m.bind(m.now, pod.uid, pod.node, demands)
	m.pods = append(m.pods, pod)
}

func TestOnlyABindingThatNoRaceExplainsIsAViolation(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		g, m := NewWithT(t), simulate(t)
		g.Expect(m.verdict()).To(BeEmpty())

		m.now += 2*lag + slack + 0.1
		pod := m.drawPod("a")
		fits := m.fits(pod, m.past["a"].during(m.now, m.now)[0])
		m.place(pod)
		g.Expect(m.verdict() == "").To(Equal(fits), m.verdict())
	})
}

func TestAnEvictionIsEarlyExactlyWhenTheLagCannotExplainIt(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		tolerated, waited := rapid.Int64Range(0, 20).Draw(t, "tolerated"), rapid.Int64Range(0, 30).Draw(t, "waited")
		s := twoNodes()
		s.bind(1, "web", "a", tolerating(&tolerated))
		s.taintA(10, corev1.TaintEffectNoExecute, "unreachable")
		s.evictFromA(reports.Seconds(10+waited), "web", objects.ByTaint)
		NewWithT(t).Expect(s.verdict() != "").To(Equal(waited+lag < tolerated))
	})
}

func TestADrainBreaksABudgetExactlyWhenItTakesMoreThanTheSpare(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		replicas := rapid.IntRange(1, 8).Draw(t, "replicas")
		least, taken := rapid.IntRange(0, replicas).Draw(t, "least"), rapid.IntRange(0, replicas).Draw(t, "taken")
		s, at := twoNodes(), reports.Seconds(10)
		s.add(1, reports.Entry{Budget: &reports.Budget{Namespace: "shop", Selector: &metav1.LabelSelector{}, MinAvailable: least}})
		for i := range replicas {
			if s.bind(1, fmt.Sprint(i), "a", web); i < taken {
				at += reports.Seconds(rapid.IntRange(0, 5).Draw(t, "pause"))
				s.evictFromA(at, fmt.Sprint(i), objects.ByEvictionAPI)
			}
		}
		NewWithT(t).Expect(s.verdict() != "").To(Equal(replicas-taken < least))
	})
}

func TestAStatefulPodIsDoubledExactlyWhenACapsuleOutlivesItsPod(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		s := twoNodes()
		swept := rapid.SliceOfN(rapid.Bool(), 1, 6).Draw(t, "swept")
		for i, sweep := range swept {
			at, uid := reports.Seconds(10*i+1), fmt.Sprint("db-0#", i)
			s.bind(at, uid, "a", stateful)
			s.capsule(at+reports.Seconds(rapid.IntRange(-9, 9).Draw(t, "skew"))/10, http.MethodPost, uid, uid)
			if s.remove(at+5, uid, "a"); sweep {
				s.capsule(at+6, http.MethodDelete, uid, "")
			}
		}
		NewWithT(t).Expect(s.verdict() != "").To(Equal(slices.Contains(swept[:len(swept)-1], false)))
	})
}
