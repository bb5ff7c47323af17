package twin

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/kube/unschedulable"
	"github.com/shakedown/shakedown/internal/rehearsal/operator"
	"github.com/shakedown/shakedown/reports"
)

// migrate starts a pod's replacement on another node while the pod still runs, as a live migration does. With no node for it, the pod stays.
func (t *Twin) migrate(ctx context.Context, source *corev1.Pod) (refused int, _ error) {
	if !serving(source) {
		return 0, t.Delete(ctx, []*corev1.Pod{source})
	}
	if err := t.catchUp(ctx, source); err != nil {
		return 0, err
	}
	target := asNew(source)
	target.Name, target.Status = t.GroupOf(source).ControllerName()+"-"+t.next(), corev1.PodStatus{}
	target.Spec.NodeName = ""
	// Until it runs, the ReplicaSet that stands in for the operator must not count it.
	target.OwnerReferences = []metav1.OwnerReference{objects.NoController}
	// Later migrations inherit this affinity, so it is added only where no taint does its work.
	if objects.Tolerates(&target.Spec, t.nodes[source.Spec.NodeName]) {
		objects.AvoidNode(&target.Spec, source.Spec.NodeName)
	}
	target, err := t.createPod(ctx, target)
	if err != nil {
		return 0, fmt.Errorf("migrating %s: %w", nameOf(source), err)
	}
	if err := t.await(ctx, "the scheduler's answer to a migration", func() bool {
		now := t.pods[target.UID]
		return bound(now) || now != nil && schedulerSaid(now) != ""
	}); err != nil {
		return 0, err
	}
	if target = t.pods[target.UID]; !bound(target) {
		refusal := describeRefusal(source, "", operator.Decision{
			Cause: "its live migration finds no node: " + unschedulable.Parse(schedulerSaid(target)).String(),
			Fix:   "keep capacity for it on another node that it can use",
		})
		refusal.LacksNode = true
		t.record(reports.Entry{RefusedEviction: refusal})
		return 1, t.ForceDelete(ctx, []*corev1.Pod{target})
	}
	return 0, t.handOver(ctx, source, target)
}

// handOver starts the target and gives it to the source's ReplicaSet, which then deletes the one with the lower deletion cost.
func (t *Twin) handOver(ctx context.Context, source, target *corev1.Pod) error {
	pods := t.client.CoreV1().Pods(target.Namespace)
	target, err := pods.UpdateStatus(ctx, withStatus(target, running(true)), metav1.UpdateOptions{})
	if err != nil {
		return err
	}
	target.OwnerReferences = source.OwnerReferences
	metav1.SetMetaDataAnnotation(&target.ObjectMeta, corev1.PodDeletionCost, t.next())
	if _, err := pods.Update(ctx, target, metav1.UpdateOptions{}); err != nil {
		return err
	}
	return t.await(ctx, "a migration to end", func() bool { return !live(t.pods[source.UID]) })
}
