package virtualkubelet

import (
	"log/slog"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	corev1listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/shakedown/shakedown/internal/openstack/zun"
)

// A provider keeps a node's pods and its capsules in step.
//
// The library resolves each pod's environment, and tells us of changes. But it goes by name, and fails
// a pod for any error. So its calls just take note and never fail, and sync does the work.
type provider struct {
	options Options
	cluster string
	client  kubernetes.Interface
	zun     *zun.Client
	pods    corev1listers.PodLister
	events  record.EventRecorder
	log     *slog.Logger
	changed chan struct{}

	mutex sync.Mutex
	// admitted holds pods with their environment resolved.
	admitted map[types.NamespacedName]*corev1.Pod

	// Only sync touches these.
	memory    map[types.UID]*memory
	deletions zun.Deletions
}

func key(pod *corev1.Pod) types.NamespacedName {
	return types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
}

func (p *provider) wake() {
	select {
	case p.changed <- struct{}{}:
	default:
	}
}
