package snapshot

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// clues are what objects tell about the whole cluster, in fields that the allowlist then drops.
// What a server or a snapshot states outright wins over them.
type clues struct {
	statedTime    time.Time
	statedVersion string
	statedFlags   map[string]map[string]string

	latestTime time.Time
	programs   map[string]program
	autoscaler string
}

func (c *clues) notice(o object) {
	c.noticeAutoscaler(autoscalerShownBy(o))
	switch o := o.(type) {
	case *corev1.Node:
		c.noticeTimes(o.CreationTimestamp)
		for _, condition := range o.Status.Conditions {
			c.noticeTimes(condition.LastHeartbeatTime, condition.LastTransitionTime)
		}
	case *corev1.Pod:
		// Not its deletionTimestamp, which lies a grace period ahead.
		c.noticeTimes(o.CreationTimestamp, *cmp.Or(o.Status.StartTime, &metav1.Time{}))
		for _, condition := range o.Status.Conditions {
			c.noticeTimes(condition.LastTransitionTime)
		}
		c.noticePrograms(o)
	}
}

func (c *clues) noticeTimes(times ...metav1.Time) {
	for _, t := range times {
		if t.After(c.latestTime) {
			c.latestTime = t.Time
		}
	}
}

// Where both show, the answer must not hang on the order of the input.
func (c *clues) noticeAutoscaler(name string) {
	if name == karpenter || name == clusterAutoscaler && c.autoscaler == "" {
		c.autoscaler = name
	}
}

func (c *clues) noticePrograms(pod *corev1.Pod) {
	for _, found := range programsIn(pod) {
		if c.programs == nil {
			c.programs = map[string]program{}
		}
		if known, seen := c.programs[found.name]; !seen || found.outranks(known) {
			c.programs[found.name] = found
		}
	}
}

func (c *clues) takenAt() time.Time {
	if c.statedTime.IsZero() {
		return c.latestTime.UTC()
	}
	return c.statedTime.UTC()
}

func (c *clues) version() string { return cmp.Or(c.statedVersion, c.programs[apiServer].version) }

func (c *clues) flags() map[string]map[string]string {
	flags := map[string]map[string]string{}
	for _, name := range programNames {
		if allowed := allowFlags(name, c.statedFlags[name]); allowed != nil {
			flags[name] = allowed
		} else if allowed := c.programs[name].flags; allowed != nil {
			flags[name] = allowed
		}
	}
	return flags
}

// Clues works out from a cluster's nodes and pods, one at a time, what a Snapshot would say of the whole.
type Clues struct{ clues clues }

// Notice takes in a node or pod.
func (c *Clues) Notice(o object) { c.clues.notice(o) }

// Autoscaler is as in a Snapshot.
func (c *Clues) Autoscaler() string { return c.clues.autoscaler }

// Flags is as in a Snapshot.
func (c *Clues) Flags() map[string]map[string]string { return c.clues.flags() }
