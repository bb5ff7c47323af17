package view

import (
	"fmt"
	"strings"

	"github.com/shakedown/shakedown/reports"
)

// A Timer is a setting of Kubernetes, under its key in the report and the configuration.
type Timer struct {
	Name string
	reports.Setting
}

// Timers leaves out the settings that concern OpenStack.
func Timers(t reports.Timing) []Timer {
	return []Timer{
		{"leaseRenewal", t.LeaseRenewal}, {"nodeMonitorPeriod", t.MonitorPeriod}, {"nodeMonitorGracePeriod", t.GracePeriod},
		{"defaultToleration", t.Toleration}, {"taintInterval", t.TaintInterval}, {"schedulerBackoff", t.SchedulerBackoff}, {"slack", t.Slack},
	}
}

// Assumed names the timers that were neither read nor declared, with their values.
func Assumed(timing reports.Timing) string {
	var assumed []string
	for _, each := range Timers(timing) {
		if each.Source == reports.Assumed {
			assumed = append(assumed, fmt.Sprint(each.Name, " ", each.Seconds))
		}
	}
	return strings.Join(assumed, ", ")
}

// Quantile is one of an SLO that has samples, with its limit if there is one.
func Quantile(quantile reports.Quantile) string {
	text := "never"
	if quantile.Seconds != nil {
		text = fmt.Sprintf("%.2fs", *quantile.Seconds)
	}
	if quantile.LimitSeconds != nil {
		text += fmt.Sprintf(" (limit %s)", quantile.LimitSeconds)
	}
	return text
}
