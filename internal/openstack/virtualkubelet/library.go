package virtualkubelet

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/virtual-kubelet/virtual-kubelet/errdefs"
	vknode "github.com/virtual-kubelet/virtual-kubelet/node"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/shakedown/shakedown/internal/openstack/zun"
)

func (p *provider) newPodController(ctx context.Context) (*vknode.PodController, error) {
	own := informers.NewSharedInformerFactoryWithOptions(p.client, 0, informers.WithTransform(prepareForCache),
		informers.WithTweakListOptions(func(list *metav1.ListOptions) {
			list.FieldSelector = fields.OneTermEqualSelector("spec.nodeName", p.options.Node).String()
		}))
	shared := informers.NewSharedInformerFactory(p.client, 0)
	p.pods = own.Core().V1().Pods().Lister()
	controller, err := vknode.NewPodController(vknode.PodControllerConfig{
		Provider:          p,
		PodClient:         noDeletes{p.client.CoreV1()},
		EventRecorder:     noClaimsOfSuccess{p.events},
		PodInformer:       own.Core().V1().Pods(),
		ConfigMapInformer: shared.Core().V1().ConfigMaps(),
		SecretInformer:    shared.Core().V1().Secrets(),
		ServiceInformer:   shared.Core().V1().Services(),
		// A pod waits for a missing Secret or ConfigMap for as long as it takes.
		SyncPodsFromKubernetesShouldRetryFunc: func(context.Context, string, int, time.Time, error) (*time.Duration, error) {
			return &p.options.SyncPeriod, nil
		},
	})
	if err != nil {
		return nil, err
	}
	own.Start(ctx.Done())
	shared.Start(ctx.Done())
	shared.WaitForCacheSync(ctx.Done()) // the library waits only for the pods
	return controller, nil
}

// prepareForCache edits a pod before the library sees it. Only a status is ever written back.
func prepareForCache(object any) (any, error) {
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return object, nil
	}
	pod.ManagedFields = nil
	for _, container := range allContainers(pod) {
		for _, variable := range container.Env {
			// Unknown until the capsule exists. The library would refuse the pod, but it skips an empty source.
			from := variable.ValueFrom
			if from != nil && from.FieldRef != nil && strings.HasPrefix(from.FieldRef.FieldPath, "status.") {
				from.FieldRef = nil
			}
		}
		// Since the marker has the UID, the library also notices a pod that replaces another of the same name.
		container.Env = append(container.Env, corev1.EnvVar{Name: zun.MarkerVariable, Value: marker(pod, container)})
	}
	return pod, nil
}

// NotifyPods stops the library from polling each pod. We do not use its callback either,
// which writes a stale copy of the pod over newer labels and conditions.
func (p *provider) NotifyPods(context.Context, func(*corev1.Pod)) {}

func (p *provider) CreatePod(_ context.Context, pod *corev1.Pod) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.admitted[key(pod)] = pod
	p.wake()
	return nil
}

func (p *provider) UpdatePod(ctx context.Context, pod *corev1.Pod) error {
	return p.CreatePod(ctx, pod)
}

func (p *provider) DeletePod(_ context.Context, pod *corev1.Pod) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	delete(p.admitted, key(pod))
	p.wake()
	return nil
}

func (p *provider) GetPod(_ context.Context, namespace, name string) (*corev1.Pod, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if pod, known := p.admitted[types.NamespacedName{Namespace: namespace, Name: name}]; known {
		return pod, nil
	}
	return nil, errdefs.NotFoundf("the pod %s/%s is unknown", namespace, name)
}

func (p *provider) GetPodStatus(_ context.Context, namespace, name string) (*corev1.PodStatus, error) {
	pod, err := p.pods.Pods(namespace).Get(name)
	if err != nil {
		return nil, errdefs.AsNotFound(err)
	}
	return pod.Status.DeepCopy(), nil
}

func (p *provider) GetPods(context.Context) ([]*corev1.Pod, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Collect(maps.Values(p.admitted)), nil
}

// noDeletes keeps a pod in the API until sync has seen its capsule go. The library would remove it
// when its grace period ends, and a StatefulSet would then start a second copy.
type noDeletes struct{ corev1client.PodsGetter }

type podsWithoutDelete struct{ corev1client.PodInterface }

func (c noDeletes) Pods(namespace string) corev1client.PodInterface {
	return podsWithoutDelete{c.PodsGetter.Pods(namespace)}
}

func (podsWithoutDelete) Delete(context.Context, string, metav1.DeleteOptions) error { return nil }

// noClaimsOfSuccess drops the library's events about calls that only took note.
type noClaimsOfSuccess struct{ record.EventRecorder }

func (r noClaimsOfSuccess) Event(object k8sruntime.Object, kind, reason, message string) {
	if kind != corev1.EventTypeNormal {
		r.EventRecorder.Event(object, kind, reason, message)
	}
}

// warningsOnly quiets the library, which reports as done in the provider what we have only taken note of.
type warningsOnly struct{ slog.Handler }

func (warningsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (h warningsOnly) Handle(ctx context.Context, record slog.Record) error {
	if strings.HasPrefix(record.Message, "Force deleting pod") { // which noDeletes prevents
		return nil
	}
	return h.Handler.Handle(ctx, record)
}

func (h warningsOnly) WithAttrs(attributes []slog.Attr) slog.Handler {
	return warningsOnly{h.Handler.WithAttrs(attributes)}
}
