package rehearsal

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
)

var (
	masterTaint       = corev1.Taint{Key: objects.MasterRole, Effect: corev1.TaintEffectNoSchedule}
	controlPlaneTaint = corev1.Taint{Key: objects.ControlPlaneRole, Effect: corev1.TaintEffectNoSchedule}
)

// kubeadmChanges are what "kubeadm upgrade apply" does to every node, before any is drained.
var kubeadmChanges = []struct {
	minor uint
	what  string
	apply func(*corev1.Node)
}{
	{20, "kubeadm 1.20 adds the label " + objects.ControlPlaneRole, func(node *corev1.Node) {
		if marked(node, objects.MasterRole) {
			node.Labels[objects.ControlPlaneRole] = ""
		}
	}},
	{24, "kubeadm 1.24 removes the label " + objects.MasterRole, func(node *corev1.Node) {
		if marked(node, objects.MasterRole) {
			delete(node.Labels, objects.MasterRole)
		}
	}},
	{24, "kubeadm 1.24 adds the taint " + objects.ControlPlaneRole, func(node *corev1.Node) {
		if marked(node, objects.ControlPlaneRole) && tainted(node, masterTaint) && !tainted(node, controlPlaneTaint) {
			model.SetTaint(node, controlPlaneTaint, true)
		}
	}},
	{25, "kubeadm 1.25 removes the taint " + objects.MasterRole, func(node *corev1.Node) {
		if marked(node, objects.ControlPlaneRole) && tainted(node, masterTaint) {
			model.SetTaint(node, masterTaint, false)
		}
	}},
}

// marked wants an empty value, as kubeadm does. Other distributions write "true", and keep their labels.
func marked(node *corev1.Node, label string) bool {
	value, present := node.Labels[label]
	return present && value == ""
}

func tainted(node *corev1.Node, taint corev1.Taint) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(other corev1.Taint) bool { return other.ToString() == taint.ToString() })
}

func (d *drill) applyKubeadmChanges(ctx context.Context) error {
	for _, change := range kubeadmChanges {
		if !d.releases.passes(change.minor) {
			continue
		}
		for _, node := range d.twin.Nodes() {
			changed := node.DeepCopy()
			if change.apply(changed); equality.Semantic.DeepEqual(node, changed) {
				continue
			}
			if err := d.twin.Edit(ctx, node.Name, change.apply); err != nil {
				return err
			}
			if !slices.Contains(d.kubeadmDid, change.what) {
				d.kubeadmDid = append(d.kubeadmDid, change.what)
			}
		}
	}
	return nil
}
