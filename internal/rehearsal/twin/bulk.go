package twin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/bulk"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
)

// InBulk reports whether the workload's pods are kept out of the API server. They are in the view like any others.
func (v *view) InBulk(workload *model.Workload) bool { return v.bulk[workload] != nil }

// bulkOf is nil for a pod that is in the API server.
func (v *view) bulkOf(pod *corev1.Pod) *bulk.Workload {
	if group := v.GroupOf(pod); group != nil {
		return v.bulk[group.Workload]
	}
	return nil
}

// chooseBulk has admission see one replacement of each candidate, and puts the pods of those that are chosen in the view.
func (t *Twin) chooseBulk(ctx context.Context, scope bulk.Scope) error {
	candidates := scope.Candidates(t.model)
	if err := inParallel(ctx, candidates, func(ctx context.Context, _ int, candidate *bulk.Workload) error {
		admitted, _, err := t.Admit(ctx, nextPodOf(candidate.Group))
		if admitted != nil && admitted.Spec.NodeName == "" {
			admitted.ManagedFields, candidate.Next = nil, admitted
		}
		return err
	}); err != nil {
		return err
	}
	for _, chosen := range scope.Choose(t.model, candidates) {
		t.bulk[chosen.Workload] = chosen
		for _, pod := range chosen.Pods {
			t.createInBulk(withStatus(pod.Pod, initialStatus(pod)))
		}
		if chosen.PDB != nil {
			pdb := *chosen.PDB.PodDisruptionBudget
			pdb.UID = uuid.NewUUID()
			t.addPDB(chosen.PDB, &pdb)
		}
	}
	return nil
}

// probeBulk has the scheduler place one pod of each class.
func (t *Twin) probeBulk(ctx context.Context) error {
	byClass := map[int]*bulk.Workload{}
	for _, workload := range t.bulk {
		byClass[workload.Class] = workload
	}
	for _, workload := range byClass {
		pod := asNew(workload.Next)
		pod.Annotations, pod.OwnerReferences, pod.Status = nil, []metav1.OwnerReference{objects.NoController}, corev1.PodStatus{}
		answers, err := t.probe(ctx, []*corev1.Pod{pod}, corev1.PreemptNever)
		if err != nil {
			return err
		}
		if answers[0].Node == "" {
			return &bulk.InQuestion{Workload: workload.Workload, Reason: "the scheduler does not place a pod of " + workload.Workload.Name}
		}
	}
	return nil
}

func (t *Twin) createInBulk(like *corev1.Pod) *corev1.Pod {
	pod := *like
	pod.UID = uuid.NewUUID()
	t.observe(pod.UID, &pod)
	return &pod
}

// terminateInBulk leaves the pod's end to its kubelet.
func (t *Twin) terminateInBulk(pod *corev1.Pod, conditions ...corev1.PodCondition) {
	terminating := *t.pods[pod.UID]
	terminating.DeletionTimestamp = new(metav1.Now())
	terminating.Status.Conditions = slices.Concat(terminating.Status.Conditions, conditions)
	t.observe(pod.UID, &terminating)
}

// evictInBulk answers as the eviction API does for a PDB whose pods are all Ready or yet to start.
func (t *Twin) evictInBulk(pod *corev1.Pod) (refused bool) {
	workload := t.bulkOf(pod)
	healthy := len(slices.DeleteFunc(slices.Collect(maps.Values(t.inGroup[workload.Group])), func(other *corev1.Pod) bool { return !serving(other) }))
	if pdb := workload.PDB; pdb != nil && serving(pod) && healthy <= int(pdb.Status.DesiredHealthy) {
		t.recordRefusedEviction(pod, fmt.Sprintf("the PodDisruptionBudget %s needs %d healthy pods, and has %d", pdb.Name, pdb.Status.DesiredHealthy, healthy))
		return true
	}
	t.terminateInBulk(pod, corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: objects.ByEvictionAPI})
	return false
}

// removeBulkFirst removes and replaces those of the pods that are in bulk, and returns the others.
// The scheduler then knows what capacity is left for their replacements.
func (t *Twin) removeBulkFirst(ctx context.Context, pods []*corev1.Pod, remove func(*corev1.Pod)) (others []*corev1.Pod, _ error) {
	for _, pod := range pods {
		if t.bulkOf(pod) == nil {
			others = append(others, pod)
		} else if now := t.pods[pod.UID]; now != nil {
			remove(now)
		}
	}
	if err := t.replaceBulk(); err != nil || len(others) == 0 {
		return nil, err
	}
	return others, t.awaitScheduler(ctx)
}

// replaceBulk gives each workload in bulk the pods that it lacks. They have a node, and have yet to start.
func (t *Twin) replaceBulk() error {
	var short []*bulk.Workload
	for group := range t.touched {
		if workload := t.bulk[group.Workload]; workload != nil && !t.hasItsPods(group) {
			short = append(short, workload)
		}
	}
	slices.SortFunc(short, func(a, b *bulk.Workload) int { return strings.Compare(a.Workload.ID, b.Workload.ID) })
	for _, workload := range short {
		for nodes := t.nodesOf(workload.Group); len(nodes) < len(workload.Pods); nodes = t.nodesOf(workload.Group) {
			node, certain := t.capacity.Place(workload, nodes)
			if !certain {
				return &bulk.InQuestion{Workload: workload.Workload, Reason: "capacity runs short for " + workload.Workload.Name}
			}
			pod := *workload.Next
			pod.Name, pod.Spec.NodeName = workload.ControllerName()+"-"+t.next(), node
			t.createInBulk(&pod)
		}
	}
	return nil
}

func (v *view) nodesOf(group *model.Group) (nodes []string) {
	for _, pod := range v.inGroup[group] {
		if live(pod) {
			nodes = append(nodes, pod.Spec.NodeName)
		}
	}
	return nodes
}

// account keeps the capacity up to date with a pod's change, and notices when pods in bulk may be why another has no node.
func (v *view) account(before, now *corev1.Pod) {
	pod := cmp.Or(now, before)
	workload := v.bulkOf(pod)
	switch {
	case v.GroupOf(pod) == nil || bound(before) == bound(now):
	case bound(now):
		v.capacity.Add(now, workload)
	default:
		v.capacity.Remove(before, workload)
	}
	if len(v.bulk) == 0 || now == nil || objects.Unschedulable(now) == "" {
		return
	}
	if other := v.capacity.InTheWay(now); other != nil {
		v.question = &bulk.InQuestion{Workload: other.Workload, Reason: "a pod in " + now.Namespace + " finds no node, and one that it could use is full"}
	}
}
