package virtualkubelet

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/openstack/zun"
)

// keepInStep syncs after each change, quickly at first and then once a period.
// One listing serves all pods, so the load on Zun does not grow with them.
func (p *provider) keepInStep(ctx context.Context) {
	p.deletions = zun.Deletions{AgainAfter: 3 * p.options.SyncPeriod, AttachLimit: 5 * time.Minute}
	shortest := p.options.SyncPeriod / 10
	for pause := shortest; ; pause = min(2*pause, p.options.SyncPeriod) {
		p.sync(ctx)
		due := time.After(pause)
		select {
		case <-time.After(shortest):
		case <-ctx.Done():
			return
		}
		select {
		case <-p.changed:
			pause = shortest / 2
		case <-due:
		case <-ctx.Done():
			return
		}
	}
}

// sync makes one pass. It acts only on a listing that began after the last pass's requests had ended,
// which is what makes a create whose answer was lost safe to repeat.
func (p *provider) sync(ctx context.Context) {
	capsules, err := p.zun.List(ctx, p.cluster)
	pods, _ := p.pods.List(labels.Everything()) // a cache cannot fail
	if err != nil {
		p.reportOutage(ctx, pods, err)
		return
	}
	capsules = slices.DeleteFunc(capsules, func(capsule zun.Capsule) bool { return capsule.Owner.Node != p.options.Node })
	p.forgetAllBut(pods)

	var work errgroup.Group
	work.SetLimit(podWorkers)
	unwanted := slices.Clone(capsules)
	for _, pod := range pods {
		held := holdingOf(pod, capsules)
		state := p.memory[pod.UID]
		if held.capsule != nil && wantsCapsule(pod) && !state.retryDue(pod, held.capsule, p.options.SyncPeriod) {
			unwanted = slices.DeleteFunc(unwanted, func(capsule zun.Capsule) bool { return capsule.UUID == held.capsule.UUID })
		}
		work.Go(func() error {
			p.syncPod(ctx, pod, held, state)
			return nil
		})
	}
	for _, capsule := range p.deletions.Due(unwanted) {
		work.Go(func() error {
			p.deleteCapsule(ctx, capsule)
			return nil
		})
	}
	_ = work.Wait()
}

func (p *provider) deleteCapsule(ctx context.Context, capsule zun.Capsule) {
	if err := p.zun.Delete(ctx, capsule.UUID); err != nil {
		p.log.Warn("cannot delete a capsule", "capsule", capsule.UUID, "name", capsule.Name, "error", err)
		return
	}
	p.log.Info("deleting a capsule", "capsule", capsule.UUID, "name", capsule.Name)
}

// reportOutage leaves running pods as they are: nothing is known to have happened to them.
func (p *provider) reportOutage(ctx context.Context, pods []*corev1.Pod, cause error) {
	if ctx.Err() != nil {
		return
	}
	p.log.Warn("cannot list the capsules", "error", cause)
	for _, pod := range pods {
		if wantsCapsule(pod) && pod.Status.Phase == corev1.PodPending {
			p.setStatus(ctx, pod, waiting(pod, obstacle{reasonUnavailable, cause.Error()}))
		}
	}
}

func (p *provider) forgetAllBut(pods []*corev1.Pod) {
	kept := make(map[types.UID]*memory, len(pods))
	for _, pod := range pods {
		kept[pod.UID] = cmp.Or(p.memory[pod.UID], &memory{})
	}
	p.memory = kept
	// The library drops a deletion that it learns of after a gap in its watch.
	p.mutex.Lock()
	defer p.mutex.Unlock()
	maps.DeleteFunc(p.admitted, func(name types.NamespacedName, _ *corev1.Pod) bool {
		_, err := p.pods.Pods(name.Namespace).Get(name.Name)
		return err != nil
	})
}

// A holding is what Zun has under one pod's name.
type holding struct {
	// capsule is the pod's own, or nil.
	capsule *zun.Capsule
	// predecessor is true while an earlier pod of that name still has one.
	predecessor bool
}

// holdingOf prefers a capsule that runs, and then the oldest. A create that Zun carried out
// long after we gave up on it can leave two.
func holdingOf(pod *corev1.Pod, capsules []zun.Capsule) (held holding) {
	for i := range capsules {
		switch capsule := &capsules[i]; {
		case capsule.Owner.UID != pod.UID:
			held.predecessor = held.predecessor || capsule.Owner.Namespace == pod.Namespace && capsule.Owner.Pod == pod.Name
		case held.capsule == nil, held.capsule.Status != zun.Running && capsule.Status == zun.Running:
			held.capsule = capsule
		}
	}
	return held
}

func wantsCapsule(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && !objects.Finished(pod)
}
