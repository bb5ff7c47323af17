package invariant

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/reports"
)

// These rules check a binding against its node.

func bindingViolation(a action, against, format string, args ...any) string {
	return fmt.Sprintf("want no binding against %s, got %s on %s\n", against, a.pod.Name, a.pod.Node) + fmt.Sprintf(format, args...)
}

func checkTaints(w *clusterState, a action) string {
	var found corev1.Taint
	if !always(w.statesOf(a.pod, a), func(node *reports.Node) bool {
		return slices.ContainsFunc(node.Taints, func(taint corev1.Taint) bool {
			found = taint
			return taint.Effect != corev1.TaintEffectPreferNoSchedule && objects.Toleration(a.pod.demands.Tolerations, taint) == nil
		})
	}) {
		return ""
	}
	return bindingViolation(a, "a taint", "it does not tolerate %s", found.ToString())
}

func checkCordon(w *clusterState, a action) string {
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	cordoned := always(w.statesOf(a.pod, a), func(node *reports.Node) bool { return node.Unschedulable })
	if !cordoned || objects.Toleration(a.pod.demands.Tolerations, cordon) != nil {
		return ""
	}
	return bindingViolation(a, "a cordon", "the node is unschedulable")
}

func checkSelector(w *clusterState, a action) string {
	selector := labels.SelectorFromValidatedSet(a.pod.demands.NodeSelector)
	if !always(w.statesOf(a.pod, a), func(node *reports.Node) bool { return !selector.Matches(labels.Set(node.Labels)) }) {
		return ""
	}
	return bindingViolation(a, "a node selector", "it selects %s", selector)
}

func checkNodeAffinity(w *clusterState, a action) string {
	if !always(w.statesOf(a.pod, a), func(node *reports.Node) bool { return excludes(a.pod.demands.NodeAffinity, node) }) {
		return ""
	}
	return bindingViolation(a, "a required node affinity", "none of its terms matches the node")
}

func checkVolumes(w *clusterState, a action) string {
	for _, pvc := range a.pod.demands.Claims {
		volumes := in(w.volumes, a.pod.Namespace+"/"+pvc).during(a.from, a.to)
		volumes = slices.DeleteFunc(volumes, func(volume *reports.Volume) bool { return volume.Released })
		if always(volumes, func(volume *reports.Volume) bool {
			return always(w.statesOf(a.pod, a), func(node *reports.Node) bool { return excludes(volume.NodeAffinity, node) || inOtherZone(volume, node) })
		}) {
			return bindingViolation(a, "a volume's zone", "the node cannot reach %s, of the PersistentVolumeClaim %s", volumes[0].Name, pvc)
		}
	}
	return ""
}

func excludes(required *corev1.NodeSelector, node *reports.Node) bool {
	if required == nil {
		return false
	}
	matches, err := nodeaffinity.NewLazyErrorNodeSelector(required).Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels}})
	return err == nil && !matches
}

// inOtherZone is for the older way to place a volume: a label with its zones, joined by "__".
func inOtherZone(volume *reports.Volume, node *reports.Node) bool {
	return slices.ContainsFunc([]string{corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone}, func(key string) bool {
		zones, zone := volume.Labels[key], node.Labels[key]
		return zones != "" && zone != "" && !slices.Contains(strings.Split(zones, "__"), zone)
	})
}
