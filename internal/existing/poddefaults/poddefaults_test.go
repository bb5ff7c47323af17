package poddefaults_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"pgregory.net/rapid"

	"github.com/shakedown/shakedown/framework/workload"
	"github.com/shakedown/shakedown/internal/existing/poddefaults"
	"github.com/shakedown/shakedown/internal/testsupport/seeded"
)

func TestAFencedPodFitsJustTheNodesThatBothItAndTheFenceAllow(t *testing.T) {
	letters := rapid.SampledFrom([]string{"a", "b", "c"})
	seeded.Check(t, func(t *rapid.T) {
		pod := &corev1.Pod{Spec: workload.New("web", workload.LeanTowards("a")).Pod}
		if sites := rapid.SliceOfN(letters, 0, 2).Draw(t, "sites"); len(sites) > 0 {
			pod.Spec = workload.New("web", workload.RequireNodes("site", sites...)).Pod
		}
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: letters.Draw(t, "node"), Labels: map[string]string{"site": letters.Draw(t, "site")}}}
		nodes := rapid.SliceOfN(letters, 1, 2).Draw(t, "nodes")
		allowed, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)

		poddefaults.RestrictToNodes(&pod.Spec, nodes)
		NewWithT(t).Expect(nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)).To(Equal(allowed && slices.Contains(nodes, node.Name)))
	})
}

func TestAPodFitsAnyLimitRangeThatHasRoomForItsRequest(t *testing.T) {
	cpu := func(milli int64) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceCPU: *resource.NewMilliQuantity(milli, resource.DecimalSI)}
	}
	seeded.Check(t, func(t *rapid.T) {
		least := rapid.Int64Range(1, 300).Draw(t, "min")
		most, ratio := rapid.Int64Range(least, 600).Draw(t, "max"), rapid.Int64Range(1000, 8000).Draw(t, "ratio")
		asked := rapid.Int64Range(0, most).Draw(t, "request")
		pod := workload.New("web", workload.MilliCPU(asked)).Pod
		poddefaults.Defaults{Limits: []corev1.LimitRangeItem{
			{Type: corev1.LimitTypeContainer, Min: cpu(least), MaxLimitRequestRatio: cpu(ratio)}, {Type: corev1.LimitTypePod, Max: cpu(most)},
		}}.Apply(&pod)

		g, resources := NewWithT(t), pod.Containers[0].Resources
		request, limit := resources.Requests.Cpu().MilliValue(), resources.Limits.Cpu().MilliValue()
		g.Expect(slices.IsSorted([]int64{max(least, asked), request, limit, min(most, request*ratio/1000)})).To(BeTrue(), "%v", resources)
		g.Expect(asked < least || request == asked).To(BeTrue(), "want a request that is in range kept")
		g.Expect([]corev1.ResourceList{resources.Requests, resources.Limits}).To(HaveEach(HaveKey(corev1.ResourceMemory)))
	})
}
