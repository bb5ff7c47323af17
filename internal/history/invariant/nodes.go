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

// These rules hold a binding against its node.

func misbound(a act, against, format string, args ...any) string {
	return fmt.Sprintf("want no binding against %s, got %s on %s\n", against, a.pod.Name, a.pod.Node) + fmt.Sprintf(format, args...)
}

func offTaint(w *world, a act) string {
	var found corev1.Taint
	if !always(w.statesOf(a.pod, a), func(node *reports.Node) bool {
		return slices.ContainsFunc(node.Taints, func(taint corev1.Taint) bool {
			found = taint
			return taint.Effect != corev1.TaintEffectPreferNoSchedule && objects.Toleration(a.pod.demands.Tolerations, taint) == nil
		})
	}) {
		return ""
	}
	return misbound(a, "a taint", "it does not tolerate %s", found.ToString())
}

func offCordon(w *world, a act) string {
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if objects.Toleration(a.pod.demands.Tolerations, cordon) != nil || !always(w.statesOf(a.pod, a), func(node *reports.Node) bool { return node.Unschedulable }) {
		return ""
	}
	return misbound(a, "a cordon", "the node is unschedulable")
}

func offSelector(w *world, a act) string {
	selector := labels.SelectorFromValidatedSet(a.pod.demands.NodeSelector)
	if !always(w.statesOf(a.pod, a), func(node *reports.Node) bool { return !selector.Matches(labels.Set(node.Labels)) }) {
		return ""
	}
	return misbound(a, "a node selector", "it selects %s", selector)
}

func offNodeAffinity(w *world, a act) string {
	if !always(w.statesOf(a.pod, a), func(node *reports.Node) bool { return excludes(a.pod.demands.NodeAffinity, node) }) {
		return ""
	}
	return misbound(a, "a required node affinity", "none of its terms matches the node")
}

func offVolume(w *world, a act) string {
	for _, claim := range a.pod.demands.Claims {
		volumes := slices.DeleteFunc(in(w.volumes, a.pod.Namespace+"/"+claim).during(a.from, a.to), func(volume *reports.Volume) bool { return volume.Released })
		if always(volumes, func(volume *reports.Volume) bool {
			return always(w.statesOf(a.pod, a), func(node *reports.Node) bool { return excludes(volume.NodeAffinity, node) || inOtherZone(volume, node) })
		}) {
			return misbound(a, "a volume's zone", "the node cannot reach %s, of the claim %s", volumes[0].Name, claim)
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
