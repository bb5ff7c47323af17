package twin

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/testsupport/sample"
)

func TestTheDifferencesAreThoseSinceTheCheckpoint(t *testing.T) {
	g := NewWithT(t)
	twin := offline(t.Context(), g, sample.Workload{Name: "app", On: []int{1, 1, 1, sample.Pending}})
	twin.saveCheckpoint()
	twin.saveCheckpoint()
	pods, pending := twin.PodsOn("shop-1"), twin.unsettled.sorted()[0]
	moved, unready := pods[0], pods[1]

	twin.observe(moved.UID, nil)
	replacement := twin.change(moved, func(pod *corev1.Pod) { pod.UID, pod.Spec.NodeName = "replacement", "shop-2" })
	twin.observe(twin.change(moved, asPending).UID, nil)
	twin.observe(unready.UID, withStatus(unready, running(false)))

	changed := twin.differences()
	g.Expect(changed.strays).To(ConsistOf(replacement, pending))
	g.Expect(changed.missing).To(ConsistOf(asNew(moved)))
	g.Expect(changed.pending).To(ConsistOf(asNew(pending)))
	g.Expect(changed.unready).To(HaveLen(1))
	g.Expect(changed.unready[0].pod.UID).To(Equal(unready.UID))
}
