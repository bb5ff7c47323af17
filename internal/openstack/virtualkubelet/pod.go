package virtualkubelet

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/openstack/keystone"
	"github.com/shakedown/shakedown/internal/openstack/zun"
)

// The reasons in a pod's status and events.
const (
	reasonCreating    = "ContainerCreating"
	reasonUnavailable = "ZunUnavailable"
	reasonRefused     = "CapsuleRefused"
	reasonError       = "CapsuleError"
	reasonLost        = "CapsuleLost"
	reasonStopped     = "CapsuleStopped"
	reasonVolumeInUse = "VolumeInUse"
	reasonNoVolume    = "VolumeUnavailable"
	reasonUnsupported = "UnsupportedByZun"
	reasonIgnored     = "IgnoredByZun"
)

func (p *provider) syncPod(ctx context.Context, pod *corev1.Pod, held holding, state *memory) {
	switch capsule := held.capsule; {
	case pod.DeletionTimestamp != nil && capsule == nil:
		p.release(ctx, pod)
	case !wantsCapsule(pod):
	case capsule != nil:
		status := observe(pod, capsule, state.hasRun(pod))
		state.ran = state.ran || status.Phase == corev1.PodRunning
		p.setStatus(ctx, pod, status)
		p.warnOfIgnored(pod, capsule, state)
	case state.hasRun(pod):
		p.setStatus(ctx, pod, failed(pod, obstacle{reasonLost, "the capsule is no longer in Zun"}))
	case held.predecessor:
		p.setStatus(ctx, pod, waiting(pod, obstacle{reasonCreating, "waiting for the capsule of an earlier pod of this name to go"}))
	case time.Now().After(state.notBefore):
		p.create(ctx, pod, state)
	default:
		p.setStatus(ctx, pod, waiting(pod, state.obstacle))
	}
}

func (p *provider) create(ctx context.Context, pod *corev1.Pod, state *memory) {
	resolved, _ := p.GetPod(ctx, pod.Namespace, pod.Name)
	if resolved == nil || resolved.UID != pod.UID {
		return // the library has yet to resolve its environment, and says in an event if it cannot
	}
	volumes, err := p.cinderVolumes(ctx, pod)
	if err != nil {
		cause := obstacle{reasonNoVolume, err.Error()}
		if errors.Is(err, errUnsafe) {
			cause.reason = reasonUnsupported
		}
		p.postpone(ctx, pod, state, cause)
		return
	}
	owner := zun.Owner{Cluster: p.cluster, Node: p.options.Node, Namespace: pod.Namespace, Pod: pod.Name, UID: pod.UID}
	capsule, err := p.zun.Create(ctx, translate(resolved, owner, p.options.Zone, volumes))
	switch {
	case err == nil:
		p.log.Info("created a capsule", "capsule", capsule.UUID, "pod", key(pod))
		p.events.Event(pod, corev1.EventTypeNormal, "CapsuleCreated", "created the capsule "+capsule.UUID)
		p.wake()
	case ctx.Err() != nil:
	case zun.VolumeInUse(err):
		state.failures = 0 // its holder may let go at any moment
		p.postpone(ctx, pod, state, obstacle{reasonVolumeInUse, err.Error()})
	case keystone.Refused(err):
		p.postpone(ctx, pod, state, obstacle{reasonRefused, err.Error()})
		if keystone.Status(err) == http.StatusConflict {
			state.notBefore = time.Now().Add(afterConflict)
		}
	default:
		p.postpone(ctx, pod, state, obstacle{reasonUnavailable, err.Error()})
	}
}

func (p *provider) postpone(ctx context.Context, pod *corev1.Pod, state *memory, cause obstacle) {
	p.log.Warn("cannot create a capsule", "pod", key(pod), "error", cause.message)
	state.backOff(cause, p.options.SyncPeriod)
	p.setStatus(ctx, pod, waiting(pod, cause))
}

// release ends a deletion, as a kubelet does once the containers have gone.
func (p *provider) release(ctx context.Context, pod *corev1.Pod) {
	// A finalizer will keep the pod, and whoever owns it may be waiting for the pod to end.
	if len(pod.Finalizers) > 0 && !objects.Finished(pod) {
		p.setStatus(ctx, pod, failed(pod, obstacle{}))
	}
	if grace := pod.DeletionGracePeriodSeconds; grace != nil && *grace == 0 {
		return // only a finalizer holds it
	}
	err := p.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID)),
	})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		p.log.Warn("cannot remove a pod", "pod", key(pod), "error", err)
	}
}

// setStatus writes what differs from the API, so it also corrects what others wrote while we were away.
func (p *provider) setStatus(ctx context.Context, pod *corev1.Pod, status corev1.PodStatus) {
	if equality.Semantic.DeepEqual(pod.Status, status) {
		return
	}
	updated := *pod
	updated.Status = status
	switch _, err := p.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, &updated, metav1.UpdateOptions{}); {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		p.wake()
	case err != nil:
		p.log.Warn("cannot write a pod's status", "pod", key(pod), "error", err)
	case status.Reason != "" && (status.Reason != pod.Status.Reason || status.Message != pod.Status.Message):
		p.events.Event(pod, corev1.EventTypeWarning, status.Reason, status.Message)
	}
}

func (p *provider) warnOfIgnored(pod *corev1.Pod, capsule *zun.Capsule, state *memory) {
	if warning := strings.Join(ignored(pod, capsule), "; "); warning != state.warned {
		state.warned = warning
		if warning != "" {
			p.events.Event(pod, corev1.EventTypeWarning, reasonIgnored, "Zun cannot honour: "+warning)
		}
	}
}
