package existing

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
)

// disturbed holds the DaemonSet pods that a spec's faults are expected to disrupt on a canary, until they are Ready again.
type disturbed struct {
	mutex   sync.Mutex
	daemons map[daemon]bool
}

// A daemon is a DaemonSet on one node. It maps to whether it should be Ready there again.
type daemon struct{ set, node string }

func daemonOf(pod *corev1.Pod) daemon { return daemon{daemonSetOf(pod), pod.Spec.NodeName} }

func (d *disturbed) add(pod *corev1.Pod, returns bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.daemons == nil {
		d.daemons = map[daemon]bool{}
	}
	d.daemons[daemonOf(pod)] = d.daemons[daemonOf(pod)] || returns
}

func (d *disturbed) has(pod *corev1.Pod) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	_, has := d.daemons[daemonOf(pod)]
	return has
}

// forget takes the pods on a node, and forgets those of its daemons that return, once all of them have.
func (d *disturbed) forget(node string, pods []corev1.Pod) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for each, returns := range d.daemons {
		back := func(pod corev1.Pod) bool {
			return daemonOf(&pod) == each && objects.PodReady(&pod) && pod.DeletionTimestamp == nil
		}
		if each.node == node && returns && !slices.ContainsFunc(pods, back) {
			return fmt.Errorf("the DaemonSet %s is not Ready on %s", each.set, node)
		}
	}
	maps.DeleteFunc(d.daemons, func(each daemon, returns bool) bool { return each.node == node && returns })
	return nil
}
