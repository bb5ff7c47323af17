package recorder

import (
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/reports"
)

// A describer returns false for a change that is not worth an entry.
type describer func(object runtime.Object, deleted bool) (reports.Entry, bool)

// describing takes an empty entry to mean that.
func describing[Object runtime.Object](describe func(object Object, deleted bool) reports.Entry) describer {
	return func(object runtime.Object, deleted bool) (entry reports.Entry, worthy bool) {
		if typed, ok := object.(Object); ok {
			entry = describe(typed, deleted)
		}
		return entry, entry != reports.Entry{}
	}
}

// nodeDescriber remembers each node's last report, to tell a heartbeat from someone else's edit.
func nodeDescriber() describer {
	reported := map[string]metav1.Time{}
	return describing(func(node *corev1.Node, deleted bool) reports.Entry {
		before, known := reported[node.Name]
		now := objects.NodeReadiness(node).LastHeartbeatTime
		reported[node.Name] = now
		return reports.Entry{Node: &reports.Node{
			Name:          node.Name,
			Ready:         objects.NodeReady(node),
			Unschedulable: node.Spec.Unschedulable,
			Labels:        node.Labels,
			Taints:        node.Spec.Taints,
			Allocatable:   node.Status.Allocatable,
			Heartbeat:     known && !now.Equal(&before),
			Deleted:       deleted,
		}}
	})
}

func describeLease(lease *coordinationv1.Lease, deleted bool) reports.Entry {
	if deleted {
		return reports.Entry{}
	}
	return reports.Entry{Lease: &reports.Lease{Node: lease.Name}}
}

func describeEvent(event *corev1.Event, deleted bool) reports.Entry {
	if deleted {
		return reports.Entry{}
	}
	return reports.Entry{Event: &reports.Event{
		Object:    event.InvolvedObject.Kind + "/" + event.InvolvedObject.Name,
		Namespace: event.InvolvedObject.Namespace,
		Reason:    event.Reason,
		Message:   event.Message,
	}}
}

// volumeDescriber passes over the volumes that no claim of the namespace has. An empty namespace is any.
func volumeDescriber(namespace string) describer {
	return describing(func(volume *corev1.PersistentVolume, deleted bool) reports.Entry {
		if claim := volume.Spec.ClaimRef; claim == nil || namespace != "" && claim.Namespace != namespace {
			return reports.Entry{}
		}
		return describeVolume(volume, deleted)
	})
}

func describeVolume(volume *corev1.PersistentVolume, deleted bool) reports.Entry {
	claim := volume.Spec.ClaimRef
	state := &reports.Volume{
		Name: volume.Name, Claim: claim.Namespace + "/" + claim.Name, Labels: volume.Labels,
		Released: deleted || volume.Status.Phase == corev1.VolumeReleased,
	}
	if volume.Spec.NodeAffinity != nil {
		state.NodeAffinity = volume.Spec.NodeAffinity.Required
	}
	return reports.Entry{Volume: state}
}

func describeBudget(budget *policyv1.PodDisruptionBudget, deleted bool) reports.Entry {
	state := &reports.Budget{
		Namespace: budget.Namespace, Name: budget.Name, Selector: budget.Spec.Selector,
		MinAvailable: int(budget.Status.DesiredHealthy), Deleted: deleted,
	}
	// Where the budget gives the number itself, we need not take its controller's word.
	if least := budget.Spec.MinAvailable; least != nil && least.Type == intstr.Int {
		state.MinAvailable = least.IntValue()
	}
	return reports.Entry{Budget: state}
}
