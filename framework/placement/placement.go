// Package placement says where a workload's pods are, and has the Gomega matchers for that.
// Specs import it with a dot.
//
// A matcher stops Eventually as soon as waiting cannot help. It does that through an error,
// so do not negate one or put it in Or: state the placement that is wanted.
package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
)

// A Placement is a workload's pods at one moment. Terminating pods are not part of it.
type Placement struct {
	// Replicas is how many pods the workload should have.
	Replicas int
	// Pods belong to the current revision, and Old to those that a rollout is replacing.
	Pods, Old []corev1.Pod
}

// On returns the pods that are bound to a node, or for "" those that have none.
func (p Placement) On(node string) []corev1.Pod {
	return p.where(func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node })
}

// Only returns the part of the placement that is on a node.
func (p Placement) Only(node string) Placement {
	pods := p.On(node)
	return Placement{Replicas: len(pods), Pods: pods}
}

// Since returns the pods that an earlier placement did not have.
func (p Placement) Since(earlier Placement) []corev1.Pod {
	return p.where(func(pod *corev1.Pod) bool {
		return !slices.ContainsFunc(earlier.Pods, func(known corev1.Pod) bool { return known.UID == pod.UID })
	})
}

func (p Placement) where(keep func(*corev1.Pod) bool) []corev1.Pod {
	return slices.DeleteFunc(slices.Clone(p.Pods), func(pod corev1.Pod) bool { return !keep(&pod) })
}

func (p Placement) bound() []corev1.Pod {
	return p.where(func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" })
}

// boundElsewhere reports whether a pod is bound to a node other than these.
func (p Placement) boundElsewhere(nodes []string) bool {
	return slices.ContainsFunc(p.bound(), func(pod corev1.Pod) bool { return !slices.Contains(nodes, pod.Spec.NodeName) })
}

// settled is true when no controller has anything left to do.
func (p Placement) settled() bool { return len(p.Old) == 0 && running(p.Pods, p.Replicas) }

func running(pods []corev1.Pod, count int) bool {
	return len(pods) == count && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return !objects.PodReady(&pod) })
}

// String is a summary of one line, then a row for each node.
func (p Placement) String() string {
	var (
		summary []string
		table   strings.Builder
		rows    = tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	)
	add := func(place, count string, pods []corev1.Pod) {
		if len(pods) > 0 {
			summary = append(summary, fmt.Sprintf("%d %s", len(pods), count))
			_, _ = fmt.Fprintf(rows, "\n%s\t%s", place, describe(pods))
		}
	}
	nodes := map[string]bool{}
	for _, pod := range p.bound() {
		nodes[pod.Spec.NodeName] = true
	}
	for _, node := range slices.Sorted(maps.Keys(nodes)) {
		add(node, "on "+node, p.On(node))
	}
	add("Pending", "Pending", p.On(""))
	add("old", "of an old revision", p.Old)
	_ = rows.Flush()
	return cmp.Or(list(summary), "no pods") + table.String()
}

func describe(pods []corev1.Pod) string {
	var names []string
	for _, pod := range pods {
		if pod.Spec.NodeName != "" && !objects.PodReady(&pod) {
			pod.Name += fmt.Sprintf(" (not Ready: %s)", cmp.Or(pod.Status.Reason, string(pod.Status.Phase)))
		}
		names = append(names, pod.Name)
	}
	row := strings.Join(names, "  ")
	// The scheduler's own errors are here too, under another reason than Unschedulable.
	for _, condition := range pods[0].Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Message != "" {
			return fmt.Sprintf("%s   (%s)", row, condition.Message)
		}
	}
	if port := objects.HostPort(&pods[0]); port != 0 && len(pods) > 1 && pods[0].Spec.NodeName != "" {
		return fmt.Sprintf("%s   (all hold host port %d)", row, port)
	}
	return row
}

// list joins words as "a, b and c".
func list(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " and " + words[len(words)-1]
}
