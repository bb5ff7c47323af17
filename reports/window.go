package reports

// A Term is one part of a measurement's window.
type Term struct {
	// Name is what Measurement.Window calls the term.
	Name    string   `json:"name"`
	Seconds Seconds  `json:"seconds"`
	Role    TermRole `json:"role"`
	// Setting is the setting from which Seconds follows, if there is one.
	Setting SettingName `json:"setting,omitempty"`
}

// A TermRole says how a term counts towards the bounds of its window.
type TermRole string

// The roles of a term.
const (
	// RoleTimer must run out in full, so it counts towards both bounds.
	RoleTimer TermRole = "timer"
	// RoleDelay may or may not be spent, so it counts towards the upper bound.
	RoleDelay TermRole = "delay"
	// RolePeriod is a delay until something that happens periodically. How much of it is spent is chance.
	RolePeriod TermRole = "period"
	// RoleLag is taken off the lower bound, because the first moment may have been seen late.
	RoleLag TermRole = "lag"
)

// A SettingName is the JSON key of a setting in Timing.
type SettingName string

// The names of the settings.
const (
	LeaseRenewal       SettingName = "leaseRenewal"
	MonitorPeriod      SettingName = "nodeMonitorPeriod"
	GracePeriod        SettingName = "nodeMonitorGracePeriod"
	Toleration         SettingName = "defaultToleration"
	TaintInterval      SettingName = "taintInterval"
	SchedulerBackoff   SettingName = "schedulerBackoff"
	Slack              SettingName = "slack"
	ProviderSync       SettingName = "providerSyncPeriod"
	OpenStackTimeout   SettingName = "openstackTimeout"
	OpenStackOperation SettingName = "openstackOperation"
)

// Setting returns the named setting, or the zero Setting if the name is unknown.
func (t Timing) Setting(name SettingName) Setting {
	return map[SettingName]Setting{
		LeaseRenewal: t.LeaseRenewal, MonitorPeriod: t.MonitorPeriod, GracePeriod: t.GracePeriod, Toleration: t.Toleration,
		TaintInterval: t.TaintInterval, SchedulerBackoff: t.SchedulerBackoff, Slack: t.Slack,
		ProviderSync: t.ProviderSync, OpenStackTimeout: t.OpenStackTimeout, OpenStackOperation: t.OpenStackOperation,
	}[name]
}
