// Package controlplane decides how our own clusters are configured, and derives
// their timing from that same configuration.
package controlplane

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/shakedown/shakedown/internal/release"
	"github.com/shakedown/shakedown/reports"
)

// The timing profiles.
const (
	Fast    = "fast"
	Default = "default"
)

const (
	monitorPeriodFlag = "node-monitor-period"
	gracePeriodFlag   = "node-monitor-grace-period"

	// A kubelet renews its lease after a quarter of the lease's duration.
	renewalsPerLease = 4
	slack            = 2 * time.Second
)

// Flags maps a component's flags, without their dashes, to values.
type Flags map[string]string

// Args returns the flags as a command line.
func (f Flags) Args() []string {
	var args []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		args = append(args, "--"+name+"="+f[name])
	}
	return args
}

// With returns the flags overlaid by others.
func (f Flags) With(others Flags) Flags {
	merged := Flags{}
	maps.Copy(merged, f)
	maps.Copy(merged, others)
	return merged
}

// Settings is what embedded and kind clusters have in common.
type Settings struct {
	APIServer         Flags
	ControllerManager Flags
	Scheduler         SchedulerConfig
	Timing            reports.Timing
}

// LeaseSeconds is the duration of a node's lease.
func (s Settings) LeaseSeconds() int32 {
	return int32(s.Timing.LeaseRenewal.Seconds) * renewalsPerLease
}

// Configure combines a timing profile, which is Fast if empty, with the user's wishes.
func Configure(version release.Release, profile string, schedulerConfig []byte, controllerManagerArgs []string) (Settings, error) {
	scheduler, err := parseSchedulerConfig(version, schedulerConfig)
	if err != nil {
		return Settings{}, fmt.Errorf("--scheduler-config: %w", err)
	}
	settings := Settings{
		APIServer: Flags{},
		// Leader election would end a component whenever the API server is away for 10 s.
		ControllerManager: Flags{"leader-elect": "false", "kube-api-qps": "500", "kube-api-burst": "1000"},
		Scheduler:         scheduler,
		Timing:            defaultTiming(version),
	}
	settings.Timing.SchedulerBackoff = scheduler.maxBackoff
	switch profile {
	case Fast, "":
		settings.shorten()
	case Default:
	default:
		return Settings{}, fmt.Errorf("unknown --timing %q: use %s or %s", profile, Fast, Default)
	}
	user, err := parseArgs(controllerManagerArgs)
	if err != nil {
		return Settings{}, err
	}
	settings.ControllerManager = settings.ControllerManager.With(user)
	if err := settings.readNodeMonitor(); err != nil {
		return Settings{}, err
	}
	return settings, nil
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
		Slack:         assumed(slack),
	}
}

// shorten scales everything down together: a short grace period with long leases makes healthy nodes flap.
func (s *Settings) shorten() {
	const tolerationSeconds = 3
	s.Timing.Profile = Fast
	s.Timing.LeaseRenewal = read(time.Second)
	s.Timing.Toleration = read(tolerationSeconds * time.Second)
	s.APIServer["default-not-ready-toleration-seconds"] = fmt.Sprint(tolerationSeconds)
	s.APIServer["default-unreachable-toleration-seconds"] = fmt.Sprint(tolerationSeconds)
	s.ControllerManager[monitorPeriodFlag] = "500ms"
	s.ControllerManager[gracePeriodFlag] = "6s"
	// A claim whose binding loses a race waits this long for the next try.
	s.ControllerManager["pvclaimbinder-sync-period"] = "2s"
	// The limiter must refill within a grace period, as it does by default, or it delays the first taint.
	// Not 1: the controller takes that for the rate of its stopped limiter, and then never restarts it.
	s.ControllerManager["node-eviction-rate"] = "0.5"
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

var (
	flagPattern = regexp.MustCompile(`^--([a-zA-Z][\w-]*)(=.*)?$`)
	// Flags copied from a production manifest must not set a second controller manager loose on production.
	connectionFlags = []string{"kubeconfig", "authentication-kubeconfig", "authorization-kubeconfig", "master", "bind-address", "secure-port"}
)

func parseArgs(args []string) (Flags, error) {
	flags := Flags{}
	for _, arg := range args {
		match := flagPattern.FindStringSubmatch(arg)
		if match == nil {
			return nil, fmt.Errorf("--controller-manager-arg: %q is not a flag: write --controller-manager-arg=--flag=value", arg)
		}
		name := strings.ReplaceAll(match[1], "_", "-") // Kubernetes takes either spelling
		value, hasValue := strings.CutPrefix(match[2], "=")
		if !hasValue {
			value = "true"
		}
		if slices.Contains(connectionFlags, name) {
			return nil, fmt.Errorf("--controller-manager-arg: --%s could reach another cluster or open a port: drop it", name)
		}
		if _, repeated := flags[name]; repeated {
			return nil, fmt.Errorf("--controller-manager-arg: --%s is given twice: give it once, with commas if it takes a list", name)
		}
		flags[name] = value
	}
	return flags, nil
}

func read(value time.Duration) reports.Setting {
	return reports.Setting{Seconds: reports.SecondsOf(value), Source: reports.Read}
}

func assumed(value time.Duration) reports.Setting {
	return reports.Setting{Seconds: reports.SecondsOf(value), Source: reports.Assumed}
}
