//go:build linux

package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/reports"
)

// A mutant is a real control plane with one rule switched off.
type mutant struct {
	// caught maps each spec about the rule to the reason that it must fail for.
	caught    map[string]string
	unrelated []string
}

func TestEverySpecAboutARuleFailsWithoutItsSchedulerPlugin(t *testing.T) {
	for plugin, m := range map[string]mutant{
		"TaintToleration": {map[string]string{
			"taint/control-plane-excluded":  `want every replica running on worker-a.* got \d on control-plane`,
			"taint/control-plane-tolerated": `want 1 Pending for a taint .* got 1 on control-plane`,
			"taint/control-plane-untainted": `want 1 Pending for a taint .* got 1 on control-plane`,
			"taint/no-schedule":             `want 1 running on worker-a.* [2-7] on worker-a`,
			"taint/prefer-no-schedule":      `want every replica running on worker-b.* got .*\d on worker-a`,
			"taint/no-execute":              `want 5 Pending for a taint`,
			"taint/tolerate-every-taint":    `want 2 Pending for a taint on 3 nodes`,
			"virtual/taint":                 `want 1 Pending for a taint .* got 1 on virtual`,
			"spread/piled-by-taint":         `want every replica running on worker-b.* got .*\d on (worker-a|control-plane)`,
		}, []string{"placement/node-selector", "affinity/pod-apart", "drain/cordon"}},

		"NodeAffinity": {map[string]string{
			"placement/node-selector":   `want every replica running on worker-a.* got .*\d on worker-b`,
			"affinity/node-one-value":   `want every replica running on worker-a.* got .*\d on worker-b`,
			"affinity/node-many-values": `want every replica running on control-plane.* got .*\d on worker-a`,
			"spread/piled-by-affinity":  `want every replica running on worker-b.* got .*\d on worker-a`,
		}, []string{"taint/no-schedule", "network/host-port", "spread/required-apart"}},

		"NodePorts": {map[string]string{
			"network/host-port":    `want one replica a node, got .*[2-5] on worker`,
			"network/host-network": `want one replica a node, got .*[2-5] on worker`,
		}, []string{"placement/node-selector", "spread/required-apart"}},

		"InterPodAffinity": {map[string]string{
			"affinity/pod-together":          `want every replica running on worker-a.* got .*\d on (worker-b|control-plane)`,
			"affinity/pod-apart":             `want 2 running, got`,
			"virtual/one-instance":           `want one replica a node, got 2 on virtual`,
			"virtual/more-instances":         `want one replica a node, got 2 on virtual`,
			"spread/required-apart":          `want one replica a node, got .*2 on worker`,
			"spread/preferred-apart":         `want a replica on worker-a.* got 3 on worker-b`,
			"spread/piled-by-resources":      `want a replica on worker-a.* got 3 on worker-b`,
			"spread/repair-by-anti-affinity": `want a replica on worker-a.* got 3 on worker-b`,
		}, []string{"affinity/node-one-value", "network/host-port", "taint/prefer-no-schedule"}},

		"VolumeBinding": {map[string]string{
			"volume/zone-conflict":     `want 1 Pending for a volume node affinity conflict .* got 1 on virtual`,
			"volume/zone-label":        `want 1 Pending for a volume node affinity conflict .* got 1 on virtual`,
			"volume/zone-down":         `want 1 Pending for a volume node affinity conflict .* got 1 on virtual`,
			"volume/wait-for-consumer": `want every replica running on virtual.* got 1 `,
		}, []string{"volume/reclaim", "virtual/taint"}},

		"PodTopologySpread": {map[string]string{
			"spread/topology": `want 1 running on worker-a.* got [23] on worker-a`,
		}, []string{"spread/required-apart"}},

		"DefaultPreemption": {map[string]string{
			"placement/preemption": `want every replica running on worker-a.* got 1 Pending`,
		}, []string{"drain/cordon"}},

		"NodeResourcesFit": {map[string]string{
			"drain/cordon":              `want \d running`,
			"drain/uncordon":            `want \d running`,
			"drain/evict":               `want \d (running|Pending for a cordon)`,
			"spread/piled-by-resources": `want every replica running on worker-b.* got .*\d on worker-a`,
		}, []string{"placement/node-selector", "network/host-port", "drain/budget"}},
	} {
		t.Run(plugin, func(t *testing.T) {
			if plugin == "VolumeBinding" || plugin == "DefaultPreemption" {
				long(t)
			}
			m.check(onEmbedded(t, "--focus", m.focus(), "--procs", "2", "--scheduler-config", "scheduler.yaml").
				withFile("scheduler.yaml", schedulerHeader+"profiles: [{plugins: {multiPoint: {disabled: [{name: "+plugin+"}]}}}]"))
		})
	}
}

func TestEverySpecAboutEvictionFailsWithoutItsController(t *testing.T) {
	m := mutant{map[string]string{
		"taint/no-execute":            `want eviction after 0s to 2s, got nothing`,
		"eviction/toleration-seconds": `want eviction after 0s to 2s, got nothing`,
		"failure/node-down":           `want eviction after 2s to 5s, got nothing`,
	}, []string{"taint/no-schedule", "drain/evict"}}
	m.check(onEmbedded(t, "--focus", m.focus(), "--procs", "2", "--controller-manager-arg=--controllers=*,-taint-eviction-controller"))
}

// long leaves to "make test-long" a test whose specs fail only when their patience runs out.
func long(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("see make test-long")
	}
}

func (m mutant) focus() string {
	return "^(" + strings.Join(slices.AppendSeq(slices.Clone(m.unrelated), maps.Keys(m.caught)), "|") + ")$"
}

func (m mutant) check(i *invocation) {
	i.t.Helper()
	specs := i.start().exits(1).report().Specs
	i.Expect(specs).To(HaveLen(len(m.caught) + len(m.unrelated)))
	for _, spec := range specs {
		reason, caught := m.caught[spec.ID]
		if !caught {
			i.Expect(spec.Verdict).To(Equal(reports.Pass), spec.ID)
			continue
		}
		i.Expect(spec.Verdict).To(Equal(reports.Fail), spec.ID)
		i.Expect(spec.Reason).To(MatchRegexp("^"+reason), spec.ID)
		i.Expect(i.stdout()).To(ContainSubstring("again: shakedown run --focus '^%s$' --seed ", spec.ID))
		i.Expect(i.artifact("logs/specs/" + spec.ID + "/events.txt")).To(ContainSubstring("step   deploy "))
	}
}

func TestTheRegressionSpecsFailOnTheReleasesThatShippedTheirBugs(t *testing.T) {
	const missing, hostname, pending = "regression/volume-lists-missing-node", "regression/hostname-is-not-node-name", `want every replica running on worker-b.* got 1 Pending`
	for release, m := range map[string]mutant{
		"1.29.4": {map[string]string{missing: pending, hostname: pending}, nil},
		"1.30.3": {map[string]string{hostname: pending}, []string{missing}},
	} {
		t.Run(release, func(t *testing.T) {
			long(t)
			m.check(onEmbedded(t, "--focus", m.focus(), "--kubernetes", release))
		})
	}
}
