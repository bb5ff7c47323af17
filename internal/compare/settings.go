package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shakedown/shakedown/reports"
)

// timers are the settings that can make something slower. More slack cannot.
var timers = []reports.SettingName{
	reports.LeaseRenewal, reports.MonitorPeriod, reports.GracePeriod, reports.Toleration, reports.TaintInterval,
	reports.SchedulerBackoff, reports.ProviderSync, reports.OpenStackTimeout, reports.OpenStackOperation,
}

func (c *Comparison) setting(name reports.SettingName) (before, after reports.Setting) {
	return c.Before.Cluster.Timing.Setting(name), c.After.Cluster.Timing.Setting(name)
}

// growth is 0 unless both reports have the setting.
func (c *Comparison) growth(name reports.SettingName) reports.Seconds {
	before, after := c.setting(name)
	if before == (reports.Setting{}) || after == (reports.Setting{}) {
		return 0
	}
	return (after.Seconds - before.Seconds).Round()
}

func (c *Comparison) went(name reports.SettingName) string {
	before, after := c.setting(name)
	return fmt.Sprintf("went from %s to %s", before.Seconds, after.Seconds)
}

func (c *Comparison) compareSettings() {
	for _, name := range append([]reports.SettingName{reports.Slack}, timers...) {
		if c.growth(name) != 0 {
			before, after := c.setting(name)
			sources := slices.Compact([]string{string(before.Source), string(after.Source)})
			c.add(Note, string(name), fmt.Sprintf("%s (%s)", c.went(name), strings.Join(sources, ", then ")))
		}
	}
}
