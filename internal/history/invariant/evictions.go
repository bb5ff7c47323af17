package invariant

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/reports"
)

// A taintPeriod is a time in which a node had NoExecute taints. A pod's timer runs on when one
// taint replaces another, and across a break so short that the controller may have missed it.
type taintPeriod struct {
	from, to reports.Seconds
	taints   []corev1.Taint
}

func (n *node) noteTaints(taints []corev1.Taint, now, memory reports.Seconds) {
	evicting := objects.NoExecute(taints)
	if len(n.taintPeriods) > 0 {
		last := &n.taintPeriods[len(n.taintPeriods)-1]
		last.to = min(last.to, now)
		if len(evicting) > 0 && last.to >= now-memory {
			last.to = never
			for _, taint := range evicting {
				if !slices.ContainsFunc(last.taints, func(known corev1.Taint) bool { return known.ToString() == taint.ToString() }) {
					last.taints = append(last.taints, taint)
				}
			}
			return
		}
	}
	if len(evicting) > 0 {
		from := now
		if len(n.states) == 0 {
			from = -never // it was there before the history began
		}
		n.taintPeriods = append(n.taintPeriods[max(0, len(n.taintPeriods)-1):], taintPeriod{from, never, evicting})
	}
}

func checkToleration(w *clusterState, a action) string {
	node, got := w.node(a.pod.Node), "with no NoExecute taint there"
	if len(node.states) == 0 {
		return ""
	}
	for _, period := range node.taintPeriods {
		if period.to < a.from || period.from > a.to {
			continue
		}
		began, tolerated := period.from, objects.Tolerated(a.pod.demands.Tolerations, period.taints)
		if a.pod.scheduled {
			began = max(began, a.pod.placed.at)
		}
		if tolerated == never {
			got = "though it tolerates the taints for ever"
			continue
		}
		if began <= w.blindUntil+w.lag || a.to >= began+tolerated {
			return ""
		}
		got = fmt.Sprintf("%s into a toleration of %s", a.at-began, tolerated)
	}
	return fmt.Sprintf("want no eviction before a toleration ends, got %s evicted from %s %s", a.pod.Name, a.pod.Node, got)
}

// checkPDBs allows for a controller that has not yet seen a pod's failure. It has no such excuse for
// an earlier eviction, which the API server itself takes off the allowance.
func checkPDBs(w *clusterState, a action) string {
	pdbs := w.pdbs[a.pod.Namespace]
	for _, name := range slices.Sorted(maps.Keys(pdbs)) {
		if (*pdbs[name])[0].since > a.at-w.lag {
			continue
		}
		var left, least int
		violated := always(pdbs[name].during(a.from, a.to), func(pdb *reports.Budget) bool {
			selector, err := metav1.LabelSelectorAsSelector(pdb.Selector)
			covers := func(p *pod) bool {
				return p.Namespace == pdb.Namespace && p.demands != nil && selector.Matches(labels.Set(p.demands.Labels))
			}
			if err != nil || pdb.Deleted || !covers(a.pod) {
				return false
			}
			left, least = 0, pdb.MinAvailable
			for _, other := range w.pods {
				if other.healthyUntil >= a.from && (other.drained == 0 || other.drained > a.serial) && covers(other) {
					left++
				}
			}
			return left < least
		})
		if violated {
			return fmt.Sprintf("want no drain below a PodDisruptionBudget, got %s evicted with %d left where %s wants %d", a.pod.Name, left, name, least)
		}
	}
	return ""
}
