package controlplane

import (
	"fmt"
	"strconv"
	"time"

	"github.com/shakedown/shakedown/internal/controlplane/release"
	"github.com/shakedown/shakedown/reports"
)

const (
	monitorPeriodFlag         = "node-monitor-period"
	gracePeriodFlag           = "node-monitor-grace-period"
	taintRateFlag             = "node-eviction-rate"
	notReadyTolerationFlag    = "default-not-ready-toleration-seconds"
	unreachableTolerationFlag = "default-unreachable-toleration-seconds"

	// A kubelet renews its lease after a quarter of the lease's duration.
	renewalsPerLease = 4
	slack            = 2 * time.Second
	// A cluster in use is further away, and its controllers have other work and a rate limit.
	sharedSlack = 5 * time.Second
	// defaultBackoff is the longest that a scheduler leaves a pod before its next try, unless it is configured.
	defaultBackoff = 10 * time.Second
)

// LeaseDuration is the duration of a node's lease.
func LeaseDuration(timing reports.Timing) reports.Seconds {
	return timing.LeaseRenewal.Seconds * renewalsPerLease
}

// LeaseSeconds is LeaseDuration, as Kubernetes takes it.
func (s Settings) LeaseSeconds() int32 { return int32(LeaseDuration(s.Timing)) }

// LeaseRenewal returns how often a lease of that duration is renewed.
func LeaseRenewal(leaseSeconds int32) reports.Setting {
	return read(time.Duration(leaseSeconds) * time.Second / renewalsPerLease)
}

// TimingOf returns that of a control plane that someone else runs, given the flags of it that can be seen.
// A setting whose flag is absent, or says nothing that a window can use, stays assumed.
func TimingOf(version release.Release, apiServer, controllerManager Flags) reports.Timing {
	settings := Settings{APIServer: apiServer, ControllerManager: controllerManager, Timing: defaultTiming(version)}
	settings.Timing.Profile, settings.Timing.SchedulerBackoff, settings.Timing.Slack = "existing", assumed(defaultBackoff), assumed(sharedSlack)
	_, _, _ = settings.readNodeMonitor(), settings.readTaintRate(), settings.readToleration()
	return settings.Timing
}

func defaultTiming(version release.Release) reports.Timing {
	grace := 40 * time.Second
	if version.Since(32) {
		grace = 50 * time.Second
	}
	return reports.Timing{
		Profile:       Default,
		LeaseRenewal:  assumed(10 * time.Second),
		MonitorPeriod: assumed(5 * time.Second),
		GracePeriod:   assumed(grace),
		Toleration:    assumed(300 * time.Second),
		TaintInterval: assumed(10 * time.Second),
		Slack:         assumed(slack),
	}
}

// shorten scales everything down together: a short grace period with long leases makes healthy nodes flap.
func (s *Settings) shorten() {
	s.Timing.Profile = Fast
	s.Timing.LeaseRenewal = read(time.Second)
	s.APIServer[notReadyTolerationFlag], s.APIServer[unreachableTolerationFlag] = "3", "3"
	s.ControllerManager[monitorPeriodFlag] = "500ms"
	s.ControllerManager[gracePeriodFlag] = "6s"
	// A PVC whose binding loses a race waits this long for the next try.
	s.ControllerManager["pvclaimbinder-sync-period"] = "2s"
	// The limiter must refill within a grace period, as it does by default, or it delays the first taint.
	// Not 1: the controller takes that for the rate of its stopped limiter, and then never restarts it.
	s.ControllerManager[taintRateFlag] = "0.5"
}

func (s *Settings) readNodeMonitor() error {
	for flag, setting := range map[string]*reports.Setting{
		monitorPeriodFlag: &s.Timing.MonitorPeriod,
		gracePeriodFlag:   &s.Timing.GracePeriod,
	} {
		text, set := s.ControllerManager[flag]
		if !set {
			continue
		}
		value, err := time.ParseDuration(text)
		if err != nil || value <= 0 {
			return fmt.Errorf("--controller-manager-arg: --%s=%q is not a positive duration: write it with a unit, such as 20s", flag, text)
		}
		*setting = read(value)
	}
	return nil
}

// readTaintRate leaves the interval alone for a rate of 0, which turns the taints off: specs must then fail.
func (s *Settings) readTaintRate() error {
	text, set := s.ControllerManager[taintRateFlag]
	if !set {
		return nil
	}
	rate, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return fmt.Errorf("--controller-manager-arg: --%s=%q is not a number of nodes a second, such as 0.1", taintRateFlag, text)
	}
	if rate > 0 {
		s.Timing.TaintInterval = read(reports.Seconds(1 / rate).Duration())
	}
	return nil
}

func (s *Settings) readToleration() error {
	text := s.APIServer[unreachableTolerationFlag]
	if text != s.APIServer[notReadyTolerationFlag] {
		return fmt.Errorf("--api-server-arg: the windows have one default toleration: give --%s and --%s the same value",
			notReadyTolerationFlag, unreachableTolerationFlag)
	}
	if text == "" {
		return nil
	}
	seconds, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return fmt.Errorf("--api-server-arg: --%s=%q is not a whole number of seconds", unreachableTolerationFlag, text)
	}
	s.Timing.Toleration = read(time.Duration(seconds) * time.Second)
	return nil
}

func read(value time.Duration) reports.Setting {
	return reports.Setting{Seconds: reports.SecondsOf(value), Source: reports.Read}
}

func assumed(value time.Duration) reports.Setting {
	return reports.Setting{Seconds: reports.SecondsOf(value), Source: reports.Assumed}
}
