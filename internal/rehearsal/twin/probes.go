package twin

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/kube/unschedulable"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
)

// An Answer is the node that the scheduler chose, or its reason for choosing none. Both are empty for a pod that the API server refused.
type Answer struct{ Node, Reason string }

// Ask finds out where the scheduler would put each of the pods, were it the only new one. The twin is then as it was built.
func (t *Twin) Ask(ctx context.Context, pods []*corev1.Pod) ([]Answer, error) {
	// Most fit even all at once, so they are asked for in batches, and only the others alone.
	var answers []Answer
	for batch := range slices.Chunk(pods, max(16, len(t.nodes))) {
		some, err := t.probe(ctx, batch, corev1.PreemptNever)
		if err != nil {
			return nil, err
		}
		answers = append(answers, some...)
	}
	for i, pod := range pods {
		if answers[i].Reason == "" {
			continue
		}
		if err := t.Reset(ctx); err != nil {
			return nil, err
		}
		alone, err := t.probe(ctx, []*corev1.Pod{pod}, "")
		if err != nil {
			return nil, err
		}
		answers[i] = alone[0]
	}
	return answers, t.Reset(ctx)
}

// probe makes pods that no kubelet starts, waits for the scheduler's word on each, and removes them.
func (t *Twin) probe(ctx context.Context, models []*corev1.Pod, policy corev1.PreemptionPolicy) ([]Answer, error) {
	if err := t.catchUp(ctx, models...); err != nil {
		return nil, err
	}
	prefix := "shakedown-probe-" + t.next() + "-"
	probes := make([]*corev1.Pod, len(models))
	if err := inParallel(ctx, models, func(ctx context.Context, i int, like *corev1.Pod) error {
		pod := like.DeepCopy()
		pod.Name = prefix + strconv.Itoa(i)
		if policy != "" {
			pod.Spec.PreemptionPolicy = &policy
		}
		created, err := t.createPod(ctx, pod)
		if err == nil {
			probes[i] = created
		} else if !isRefusal(err) {
			return err
		}
		return nil
	}); err != nil {
		return nil, err
	}
	made := slices.DeleteFunc(slices.Clone(probes), func(pod *corev1.Pod) bool { return pod == nil })
	answers := make([]Answer, len(models))
	answered := func() bool {
		for i, probe := range probes {
			if probe != nil && answers[i] == (Answer{}) {
				now := t.pods[probe.UID]
				if now == nil || !bound(now) && schedulerSaid(now) == "" {
					return false
				}
				// A nominated node is one where it has begun to preempt.
				if answers[i].Node = now.Spec.NodeName; !bound(now) {
					answers[i].Node = now.Status.NominatedNodeName
				}
				if answers[i].Node == "" {
					answers[i].Reason = schedulerSaid(now)
				}
			}
		}
		return true
	}
	if err := t.await(ctx, "the scheduler's answer to a probe", answered); err != nil {
		return nil, err
	}
	if policy != corev1.PreemptNever {
		if err := t.quiesce(ctx); err != nil {
			return nil, err
		}
	}
	return answers, t.ForceDelete(ctx, made)
}

// awaitScheduler writes every change to the nodes, and returns once the scheduler has seen them. A new pod could otherwise overtake them.
// A label is set after those changes, and a probe that selects it asks for a resource that no node has. The
// scheduler gets as far as that resource only on a node that it knows to have the label.
func (t *Twin) awaitScheduler(ctx context.Context) error {
	t.postponed = false
	if err := t.writeNodes(ctx); err != nil || !t.unseen || len(t.nodes) == 0 {
		return err
	}
	// Told which node, the scheduler looks at no other. Some releases panic if that is one they have yet to see.
	affinity := &corev1.Affinity{NodeAffinity: objects.OnlyNode(t.marked)}
	if t.marked == "" {
		t.marked, affinity = slices.Min(slices.Collect(maps.Keys(t.nodes))), nil
	}
	mark, moves := t.next(), t.moves
	t.changeNode(t.marked, func(node *corev1.Node) { metav1.SetMetaDataLabel(&node.ObjectMeta, objects.ProbeLabel, mark) })
	if err := t.writeNodes(ctx); err != nil {
		return err
	}
	t.moves, t.unseen = moves, false
	probe := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault}, Spec: corev1.PodSpec{
		SchedulerName: t.probeScheduler(),
		NodeSelector:  map[string]string{objects.ProbeLabel: mark},
		Affinity:      affinity,
		Tolerations:   []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		Containers: []corev1.Container{{Name: "probe", Image: model.Image, Resources: corev1.ResourceRequirements{
			Limits: corev1.ResourceList{objects.ProbeResource: resource.MustParse("1")},
		}}},
	}}
	ctx, cancel := context.WithTimeoutCause(ctx, t.silenceLimit, fmt.Errorf("the twin's scheduler did not see a change to a node in %s", t.silenceLimit))
	defer cancel()
	for {
		answers, err := t.probe(ctx, []*corev1.Pod{probe}, corev1.PreemptNever)
		if err != nil || unschedulable.Parse(answers[0].Reason).Has(unschedulable.Insufficient(objects.ProbeResource)) {
			return err
		}
	}
}

func (t *Twin) next() string {
	t.serial++
	return strconv.Itoa(t.serial)
}
