package twin

import (
	"bytes"
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/internal/snapshot"
	"github.com/shakedown/shakedown/internal/testsupport/sample"
)

// offline returns a twin with no control plane, whose watches have shown it the cluster as the model has it.
func offline(life context.Context, g Gomega, workloads ...sample.Workload) *Twin {
	cluster := sample.New()
	team := cluster.Isolate("shop", sample.Pool{Size: 2})
	for _, workload := range workloads {
		team.Add(workload)
	}
	source, err := snapshot.Read(life, []string{"-"}, bytes.NewReader(cluster.JSON()))
	g.Expect(err).NotTo(HaveOccurred())
	built, err := model.Build(source)
	g.Expect(err).NotTo(HaveOccurred())
	twin := newTwin(life, built)
	for _, node := range built.Nodes {
		twin.nodes[node.Name] = node
	}
	for _, group := range built.Groups {
		for _, pod := range group.Pods {
			loaded := withStatus(pod.Pod, initialStatus(pod))
			loaded.UID = types.UID(pod.Name)
			twin.observe(loaded.UID, loaded)
		}
	}
	return twin
}

// change shows the twin a pod's next state.
func (t *Twin) change(pod *corev1.Pod, edit func(*corev1.Pod)) *corev1.Pod {
	next := pod.DeepCopy()
	edit(next)
	t.observe(next.UID, next)
	return next
}

func asPending(pod *corev1.Pod) {
	pod.UID, pod.Spec.NodeName, pod.Status = "new", "", corev1.PodStatus{}
}

func TestWaitingGivesUpOnlyAfterSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		twin, began := offline(t.Context(), g), time.Now()
		time.AfterFunc(twin.silenceLimit/2, func() { twin.updates <- func() {} })
		g.Expect(twin.await(t.Context(), "a miracle", func() bool { return false })).To(MatchError(errSilent))
		g.Expect(time.Since(began)).To(Equal(twin.silenceLimit/2 + twin.silenceLimit))
	})
}

func TestWaitingEndsWithTheDeathOfAComponent(t *testing.T) {
	g, death := NewWithT(t), errors.New("etcd died")
	life, end := context.WithCancelCause(t.Context())
	twin := offline(life, g)
	end(death)
	g.Expect(twin.await(t.Context(), "anything", func() bool { return false })).To(MatchError(death))
}

func TestWaitingTakesInEveryUpdateBeforeItLooks(t *testing.T) {
	g, seen := NewWithT(t), 0
	twin := offline(t.Context(), g)
	for range 3 {
		twin.updates <- func() { seen++ }
	}
	g.Expect(twin.await(t.Context(), "an update", func() bool { return seen > 0 })).To(Succeed())
	g.Expect(seen).To(Equal(3))
}

func TestEachControllerIsAwaitedUntilItHasReplacedAPod(t *testing.T) {
	for name, kind := range map[string]sample.Kind{"Deployment": sample.Deployment, "StatefulSet": sample.StatefulSet, "DaemonSet": sample.DaemonSet} {
		g := NewWithT(t)
		twin := offline(t.Context(), g, sample.Workload{Name: "app", Kind: kind, On: []int{1, 2}})
		g.Expect(twin.controllersDone()).To(BeTrue(), name)

		pod := twin.PodsOn("shop-2")[0]
		twin.observe(pod.UID, nil)
		g.Expect(twin.controllersDone()).To(BeFalse(), name)

		twin.change(pod, func(pod *corev1.Pod) { pod.UID = "new" })
		g.Expect(twin.controllersDone()).To(BeTrue(), name)
	}
}

func TestAnOrderedStatefulSetIsNotAwaitedPastAnUnreadyPod(t *testing.T) {
	g := NewWithT(t)
	twin := offline(t.Context(), g, sample.Workload{Name: "db", Kind: sample.StatefulSet, On: []int{1, 2}, Crashing: 1})
	twin.observe(twin.PodsOn("shop-2")[0].UID, nil)
	g.Expect(twin.controllersDone()).To(BeTrue())
}

func TestTheSchedulerIsAwaitedUntilItHasAnsweredAndPreempted(t *testing.T) {
	g := NewWithT(t)
	twin := offline(t.Context(), g, sample.Workload{Name: "app", On: []int{1}})
	pod := twin.change(twin.PodsOn("shop-1")[0], asPending)
	g.Expect(twin.schedulerDone()).To(BeFalse())

	pod = twin.change(pod, func(pod *corev1.Pod) {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Reason: corev1.PodReasonUnschedulable, Message: "0/2 nodes"}}
	})
	g.Expect(twin.schedulerDone()).To(BeTrue())

	twin.change(pod, func(pod *corev1.Pod) { pod.Status.NominatedNodeName = "shop-2" })
	g.Expect(twin.schedulerDone()).To(BeFalse())
}

func TestAKubeletStartsAPodOnceItsVolumeIsFree(t *testing.T) {
	g := NewWithT(t)
	twin := offline(t.Context(), g, sample.Workload{Name: "wiki", On: []int{1}, Storage: sample.NetworkDisk})
	old := twin.PodsOn("shop-1")[0]
	replacement := twin.change(old, func(pod *corev1.Pod) {
		asPending(pod)
		pod.Spec.NodeName = "shop-2"
	})
	g.Expect(twin.kubeletActions()).To(BeEmpty())

	twin.observe(old.UID, nil)
	actions := twin.kubeletActions()
	g.Expect(actions).To(HaveLen(1))
	g.Expect(actions[0].pod).To(BeIdenticalTo(replacement))
}

func TestAPDBIsAwaitedUntilItHasCountedTheSamePods(t *testing.T) {
	g := NewWithT(t)
	twin := offline(t.Context(), g, sample.Workload{Name: "app", On: []int{1, 2}, Budget: sample.OneAtATime})
	twin.addPDB(twin.model.PDBs[0], twin.model.PDBs[0].DeepCopy())
	pdb := twin.sortedPDBs()[0]
	g.Expect(twin.upToDate(pdb)).To(BeTrue())

	twin.change(twin.PodsOn("shop-1")[0], func(pod *corev1.Pod) { pod.DeletionTimestamp = new(metav1.Now()) })
	g.Expect(twin.upToDate(pdb)).To(BeFalse())

	pdb.now.Status.CurrentHealthy--
	g.Expect(twin.upToDate(pdb)).To(BeTrue())
}

func TestAPendingPodThatSuitsANodeIsOneToPlace(t *testing.T) {
	g := NewWithT(t)
	twin := offline(t.Context(), g, sample.Workload{Name: "app", On: []int{1}})
	node := twin.Node("shop-2")
	twin.noteNode(node.Name, node)
	g.Expect(twin.hasAPodToPlace()).To(BeFalse())

	twin.change(twin.PodsOn("shop-1")[0], func(pod *corev1.Pod) {
		asPending(pod)
		pod.Spec.NodeSelector = map[string]string{"disk": "ssd"}
	})
	g.Expect(twin.hasAPodToPlace()).To(BeFalse())
	twin.Edit(node.Name, func(node *corev1.Node) { node.Labels["disk"] = "ssd" })
	g.Expect(twin.hasAPodToPlace()).To(BeTrue())
}
