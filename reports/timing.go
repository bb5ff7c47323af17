package reports

import (
	"math"
	"strconv"
	"time"
)

// Seconds is a span of time, stored to the millisecond.
type Seconds float64

// SecondsOf converts a duration.
func SecondsOf(duration time.Duration) Seconds { return Seconds(duration.Seconds()).Round() }

// Round drops the noise that floating-point sums leave below the millisecond.
func (s Seconds) Round() Seconds { return Seconds(math.Round(float64(s)*1e3) / 1e3) }

// Duration converts back.
func (s Seconds) Duration() time.Duration {
	return time.Duration(math.Round(float64(s) * float64(time.Second)))
}

func (s Seconds) String() string { return strconv.FormatFloat(float64(s.Round()), 'f', -1, 64) + "s" }

// Timing holds the settings from which every window follows.
type Timing struct {
	// Profile is "fast" or "default", or "existing" on a cluster that we did not start.
	Profile string `json:"profile"`
	// LeaseRenewal is the time between a node's heartbeats.
	LeaseRenewal Setting `json:"leaseRenewal"`
	// MonitorPeriod is the time between the controller manager's checks on the nodes.
	MonitorPeriod Setting `json:"nodeMonitorPeriod"`
	// GracePeriod is how long a node may be silent before it is marked not ready.
	GracePeriod Setting `json:"nodeMonitorGracePeriod"`
	// Toleration is how long a pod stays on an unreachable node unless it says otherwise.
	Toleration Setting `json:"defaultToleration"`
	// TaintInterval is the least time between two NoExecute taints that the node controller adds in a zone.
	TaintInterval Setting `json:"taintInterval,omitzero"`
	// SchedulerBackoff is the longest that the scheduler holds a pod back between attempts.
	SchedulerBackoff Setting `json:"schedulerBackoff"`
	// Slack is how late a controller may act.
	Slack Setting `json:"slack"`

	// ProviderSync is the longest time between a virtual kubelet's readings of Zun.
	ProviderSync Setting `json:"providerSyncPeriod,omitzero"`
	// OpenStackTimeout is how long a request to OpenStack may take.
	OpenStackTimeout Setting `json:"openstackTimeout,omitzero"`
	// OpenStackOperation is how long a capsule or volume may take to come or go.
	OpenStackOperation Setting `json:"openstackOperation,omitzero"`
}

// A Setting is a span of time and how it is known.
type Setting struct {
	Seconds Seconds `json:"seconds"`
	Source  Source  `json:"source"`
}

// A Source says how a setting is known.
type Source string

// A setting is Read from the cluster or what it was started with, Declared in the user's
// configuration, or Assumed from a documented default.
const (
	Read     Source = "read"
	Declared Source = "declared"
	Assumed  Source = "assumed"
)
