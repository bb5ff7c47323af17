package config_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheKeysForAnExistingClusterAreReadWordForWord(t *testing.T) {
	g := NewWithT(t)
	g.Expect(load(t, sample(t, "v1-existing.yaml"))).To(SatisfyAll(
		HaveField("Require", []string{"node/sweep", "drain/evict"}),
		HaveField("Evictable", []string{"logging/fluent-bit"}),
		HaveField("PowerOff", []string{"/opt/bin/power", "--rack", "7", "off"}),
		HaveField("PowerOn", []string{"/opt/bin/power", "--rack", "7", "on"}),
	))
	g.Expect(load(t, "powerOff: ipmitool -P hunter2")).Error().
		To(MatchError(SatisfyAll(ContainSubstring("line 1: want a list"), Not(ContainSubstring("hunter2")))))
}
