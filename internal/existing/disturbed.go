package existing

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/objects"
)

// disturbed holds the DaemonSets that a spec's faults are known to take out on a canary, until they are back there.
type disturbed struct {
	mutex   sync.Mutex
	daemons map[daemon]bool
}

// A daemon is a DaemonSet on one node. It maps to whether it was Ready.
type daemon struct{ set, node string }

func daemonOf(pod *corev1.Pod) daemon { return daemon{daemonSetOf(pod), pod.Spec.NodeName} }

func (d *disturbed) add(pods []corev1.Pod) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.daemons == nil {
		d.daemons = map[daemon]bool{}
	}
	for _, pod := range pods {
		d.daemons[daemonOf(&pod)] = d.daemons[daemonOf(&pod)] || objects.PodReady(&pod)
	}
}

func (d *disturbed) has(pod *corev1.Pod) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	_, has := d.daemons[daemonOf(pod)]
	return has
}

// forget takes the pods on a node, and forgets its daemons if all that were Ready are so again.
func (d *disturbed) forget(node string, pods []corev1.Pod) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for each, wasReady := range d.daemons {
		back := func(pod corev1.Pod) bool {
			return daemonOf(&pod) == each && objects.PodReady(&pod) && pod.DeletionTimestamp == nil
		}
		if each.node == node && wasReady && !slices.ContainsFunc(pods, back) {
			return fmt.Errorf("the DaemonSet %s is not Ready on %s", each.set, node)
		}
	}
	maps.DeleteFunc(d.daemons, func(each daemon, _ bool) bool { return each.node == node })
	return nil
}
