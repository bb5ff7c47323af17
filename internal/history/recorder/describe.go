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
		state := DescribeNode(node, deleted)
		state.Heartbeat = known && !now.Equal(&before)
		return reports.Entry{Node: state}
	})
}

// DescribeNode returns a node's state.
func DescribeNode(node *corev1.Node, deleted bool) *reports.Node {
	return &reports.Node{
		Name:          node.Name,
		Ready:         objects.NodeReady(node),
		Unschedulable: node.Spec.Unschedulable,
		Labels:        node.Labels,
		Taints:        node.Spec.Taints,
		Allocatable:   node.Status.Allocatable,
		Deleted:       deleted,
	}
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
		return reports.Entry{Volume: DescribeVolume(volume, deleted)}
	})
}

// DescribeVolume returns the state of a PersistentVolume that has a claim.
func DescribeVolume(volume *corev1.PersistentVolume, deleted bool) *reports.Volume {
	claim := volume.Spec.ClaimRef
	state := &reports.Volume{
		Name: volume.Name, Claim: claim.Namespace + "/" + claim.Name, Labels: volume.Labels,
		Released: deleted || volume.Status.Phase == corev1.VolumeReleased,
	}
	if volume.Spec.NodeAffinity != nil {
		state.NodeAffinity = volume.Spec.NodeAffinity.Required
	}
	return state
}

func describePDB(pdb *policyv1.PodDisruptionBudget, deleted bool) reports.Entry {
	return reports.Entry{Budget: DescribePDB(pdb, deleted)}
}

// DescribePDB returns a PodDisruptionBudget's state.
func DescribePDB(pdb *policyv1.PodDisruptionBudget, deleted bool) *reports.Budget {
	state := &reports.Budget{
		Namespace:    pdb.Namespace,
		Name:         pdb.Name,
		Selector:     pdb.Spec.Selector,
		MinAvailable: int(pdb.Status.DesiredHealthy),
		ExpectedPods: int(pdb.Status.ExpectedPods),
		Deleted:      deleted,
	}
	// Where the PDB gives the number itself, we need not wait for its controller.
	if least := pdb.Spec.MinAvailable; least != nil && least.Type == intstr.Int {
		state.MinAvailable = least.IntValue()
	}
	if failure := objects.SyncFailure(pdb); failure != nil {
		state.Failure = failure.Message
	}
	return state
}
