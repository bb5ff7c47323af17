package workload

import (
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// OnNode sets nodeName, which bypasses the scheduler.
func OnNode(node string) Option { return Pod(func(pod *corev1.PodSpec) { pod.NodeName = node }) }

// Among has the scheduler choose from those nodes alone. In an existing cluster they take the place of the spec's own.
func Among(nodes ...string) Option { return func(d *Definition) { d.Among = nodes } }

// Select sets a node selector.
func Select(key, value string) Option {
	return Pod(func(pod *corev1.PodSpec) { pod.NodeSelector = map[string]string{key: value} })
}

// Tolerate adds tolerations.
func Tolerate(tolerations ...corev1.Toleration) Option {
	return Pod(func(pod *corev1.PodSpec) { pod.Tolerations = append(pod.Tolerations, tolerations...) })
}

// TolerateEverything tolerates every taint, with no time limit.
func TolerateEverything() Option {
	return Tolerate(corev1.Toleration{Operator: corev1.TolerationOpExists})
}

// TolerateFor tolerates the NoExecute taint with that key for a time, rounded up to whole seconds.
func TolerateFor(key string, span time.Duration) Option {
	return Tolerate(corev1.Toleration{
		Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(math.Ceil(span.Seconds()))),
	})
}

// TolerateNodeFailure takes the place of the default tolerations, of a node that is unreachable or not ready.
func TolerateNodeFailure(span time.Duration) Option {
	return func(d *Definition) {
		d.Apply(TolerateFor(corev1.TaintNodeUnreachable, span), TolerateFor(corev1.TaintNodeNotReady, span))
	}
}

// NoAffinity removes every affinity and preference.
func NoAffinity() Option { return Pod(func(pod *corev1.PodSpec) { pod.Affinity = nil }) }

// RequireNodes sets a required node affinity, for a label with one of the values.
func RequireNodes(key string, values ...string) Option { return requireNodes(in(key, values...)...) }

func requireNodes(requirements ...corev1.NodeSelectorRequirement) Option {
	return nodeAffinity(func(affinity *corev1.NodeAffinity) {
		affinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: requirements}},
		}
	})
}

// LeanTowards is the opposing preference that a soft rule is tested against. With the default
// plugin weights it is worth 160 points: more than spreading three replicas (120), and less than
// a preferred anti-affinity (200) or a PreferNoSchedule taint (300).
func LeanTowards(node string) Option {
	// The scheduler scales the best node's score up to the full 200, so only the ratio counts.
	anyNode := []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpExists}}
	return nodeAffinity(func(affinity *corev1.NodeAffinity) {
		affinity.PreferredDuringSchedulingIgnoredDuringExecution = []corev1.PreferredSchedulingTerm{
			{Weight: 80, Preference: corev1.NodeSelectorTerm{MatchFields: in(metav1.ObjectNameField, node)}},
			{Weight: 20, Preference: corev1.NodeSelectorTerm{MatchExpressions: anyNode}},
		}
	})
}

// RequireTogether keeps the replicas on nodes that share a value of the label.
func RequireTogether(key string) Option {
	return func(d *Definition) {
		d.affinity().PodAffinity = &corev1.PodAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{d.siblings(key)},
		}
	}
}

// RequireApart allows one replica for each value of the label. It replaces PreferApart.
func RequireApart(key string) Option {
	return func(d *Definition) {
		d.affinity().PodAntiAffinity = &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{d.siblings(key)},
		}
	}
}

// PreferApart is RequireApart as a preference of the greatest weight. It replaces RequireApart.
func PreferApart(key string) Option {
	return func(d *Definition) {
		d.affinity().PodAntiAffinity = &corev1.PodAntiAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{Weight: 100, PodAffinityTerm: d.siblings(key)}},
		}
	}
}

func (d *Definition) siblings(key string) corev1.PodAffinityTerm {
	return corev1.PodAffinityTerm{TopologyKey: key, LabelSelector: &metav1.LabelSelector{MatchLabels: d.Labels()}}
}

func (d *Definition) affinity() *corev1.Affinity {
	if d.Pod.Affinity == nil {
		d.Pod.Affinity = &corev1.Affinity{}
	}
	return d.Pod.Affinity
}

func nodeAffinity(edit func(*corev1.NodeAffinity)) Option {
	return func(d *Definition) {
		if d.affinity().NodeAffinity == nil {
			d.Pod.Affinity.NodeAffinity = &corev1.NodeAffinity{}
		}
		edit(d.Pod.Affinity.NodeAffinity)
	}
}

func in(key string, values ...string) []corev1.NodeSelectorRequirement {
	return []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}}
}
