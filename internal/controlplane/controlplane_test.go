package controlplane_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/controlplane"
	"github.com/shakedown/shakedown/internal/controlplane/release"
	"github.com/shakedown/shakedown/reports"
)

const header = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"

func configure(version, profile string, scheduler []byte, args ...string) (controlplane.Settings, error) {
	parsed, err := release.Parse(version)
	if err != nil {
		return controlplane.Settings{}, err
	}
	return controlplane.Configure(parsed, controlplane.Options{Profile: profile, SchedulerConfig: scheduler, ControllerManagerArgs: args})
}

func TestDefaultTimingLeavesKubernetesOwn(t *testing.T) {
	g := NewWithT(t)
	for version, grace := range map[string]reports.Seconds{"1.31.4": 40, "1.32.0": 50} {
		settings, err := configure(version, controlplane.Default, nil)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(settings.Timing.GracePeriod).To(Equal(reports.Setting{Seconds: grace, Source: reports.Assumed}))
		g.Expect(slices.Concat(settings.APIServer.Args(), settings.ControllerManager.Args())).NotTo(ContainElement(MatchRegexp("node|toleration")))
		g.Expect(settings.LeaseSeconds()).To(BeEquivalentTo(40))
	}
}

func TestFastTimingHasFourRenewalsToAGracePeriod(t *testing.T) {
	g := NewWithT(t)
	settings, err := configure("", controlplane.Fast, nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(settings.Timing.GracePeriod.Seconds).To(BeNumerically(">=", 4*settings.Timing.LeaseRenewal.Seconds))
}

func TestTimingFollowsTheUsersSettings(t *testing.T) {
	g := NewWithT(t)
	settings, err := configure("", "", []byte(header+"podMaxBackoffSeconds: 30"), "--node_monitor_grace_period=1m")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(settings.Timing.GracePeriod).To(Equal(reports.Setting{Seconds: 60, Source: reports.Read}))
	g.Expect(settings.Timing.SchedulerBackoff).To(Equal(reports.Setting{Seconds: 30, Source: reports.Read}))
	g.Expect(settings.ControllerManager).To(HaveKeyWithValue("node-monitor-grace-period", "1m"))
}

func TestTheSchedulersConnectionIsAlwaysOurs(t *testing.T) {
	g := NewWithT(t)
	settings, err := configure("", "", []byte("---\n"+header+"parallelism: 3\nclientConnection: {kubeconfig: production}"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(settings.Scheduler.Render("ours")).To(MatchJSON(`{
		"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration", "parallelism": 3,
		"clientConnection": {"kubeconfig": "ours", "qps": 500, "burst": 1000}, "leaderElection": {"leaderElect": false}}`))
}

func TestMistakesAreRefused(t *testing.T) {
	g := NewWithT(t)
	for content, want := range map[string]string{
		"":                                    "empty",
		"kind: Pod":                           `kind is "Pod"`,
		header + "profiles: [{plugns: {}}]":   `unknown field "profiles[0].plugns"`,
		header + "parallelism: many":          "parallelism",
		header + "profiles: []\nprofiles: []": "already set",
		header + "---\n" + header:             "second YAML document",
	} {
		g.Expect(configure("", "", append([]byte{}, content...))).Error().To(MatchError(ContainSubstring(want)))
	}
	g.Expect(configure("1.23.6", "", []byte(header))).Error().To(MatchError(HaveSuffix("use kubescheduler.config.k8s.io/v1beta3")))
	g.Expect(configure("", "", nil, "v=2")).Error().To(MatchError(ContainSubstring("not a flag")))
	g.Expect(configure("", "", nil, "--kubeconfig=production")).Error().To(MatchError(ContainSubstring("another cluster")))
	g.Expect(configure("", "", nil, "--v=2", "--v=3")).Error().To(MatchError(ContainSubstring("twice")))
	g.Expect(configure("", "", nil, "--node-monitor-period=5")).Error().To(MatchError(ContainSubstring("with a unit")))
}
