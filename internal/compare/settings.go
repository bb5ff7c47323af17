package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shakedown/shakedown/reports"
)

// A setting is one of the cluster's timers.
type setting struct {
	// name is its key in the report, and term what the arithmetic of a window calls it.
	name, term string
	of         func(reports.Timing) reports.Setting
}

var (
	leaseRenewal  = setting{"leaseRenewal", "lease", func(t reports.Timing) reports.Setting { return t.LeaseRenewal }}
	monitorPeriod = setting{"nodeMonitorPeriod", "monitor period", func(t reports.Timing) reports.Setting { return t.MonitorPeriod }}
	gracePeriod   = setting{"nodeMonitorGracePeriod", "grace period", func(t reports.Timing) reports.Setting { return t.GracePeriod }}
	toleration    = setting{"defaultToleration", "default toleration", func(t reports.Timing) reports.Setting { return t.Toleration }}
	taintInterval = setting{"taintInterval", "taint interval", func(t reports.Timing) reports.Setting { return t.TaintInterval }}
	backoff       = setting{"schedulerBackoff", "scheduler back-off", func(t reports.Timing) reports.Setting { return t.SchedulerBackoff }}
	providerSync  = setting{"providerSyncPeriod", "sync period", func(t reports.Timing) reports.Setting { return t.ProviderSync }}
	timeout       = setting{"openstackTimeout", "request timeout", func(t reports.Timing) reports.Setting { return t.OpenStackTimeout }}
	operation     = setting{"openstackOperation", "OpenStack operation", func(t reports.Timing) reports.Setting { return t.OpenStackOperation }}
	timers        = []setting{leaseRenewal, monitorPeriod, gracePeriod, toleration, taintInterval, backoff, providerSync, timeout, operation}

	// slack is no timer: more of it makes nothing slower.
	slack = setting{"slack", "slack", func(t reports.Timing) reports.Setting { return t.Slack }}
)

// growth is 0 unless both reports have the setting.
func (c *Comparison) growth(s setting) reports.Seconds {
	before, after := s.of(c.Before.Cluster.Timing), s.of(c.After.Cluster.Timing)
	if before == (reports.Setting{}) || after == (reports.Setting{}) {
		return 0
	}
	return (after.Seconds - before.Seconds).Round()
}

func (c *Comparison) went(s setting) string {
	return fmt.Sprintf("went from %s to %s", s.of(c.Before.Cluster.Timing).Seconds, s.of(c.After.Cluster.Timing).Seconds)
}

func (c *Comparison) compareSettings() {
	for _, s := range append([]setting{slack}, timers...) {
		if c.growth(s) != 0 {
			sources := slices.Compact([]string{string(s.of(c.Before.Cluster.Timing).Source), string(s.of(c.After.Cluster.Timing).Source)})
			c.say(Note, s.name, fmt.Sprintf("%s (%s)", c.went(s), strings.Join(sources, ", then ")))
		}
	}
}
