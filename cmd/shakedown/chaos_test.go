//go:build linux

package main

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/reports"
)

func TestAFaultThatDoesNothingIsNeverAPass(t *testing.T) {
	unwired := []edit{
		{"../clusters/embedded/power.go", "machine.outages[how] = true\n\t\tc.halt(machine)", "_ = machine"},
		{"../clusters/embedded/components.go", "case err != nil || component.process == nil:\n\t\treturn err\n", "case true:\n\t\treturn err\n"},
		{"../clusters/openstack/outages.go", "instance.kill()", ""},
	}
	i := onEmbedded(t, "--focus", "^(failure|control-plane|chaos)/|^virtual/instance-", "--label-filter", "!kubelet")
	i.command.Path = buildWith(t, unwired)
	i.Expect(i.start().exits(3).report().Specs).To(HaveEach(SatisfyAll(
		HaveField("Verdict", reports.Inconclusive), HaveField("Reason", ContainSubstring("it had no effect")),
	)))
}

func TestASoakMeetsEveryFaultInTheOrderOfItsSeed(t *testing.T) {
	long(t)
	soak := func(duration string) (rounds []string) {
		i := onEmbedded(t, "--focus", "^(chaos/soak|failure/node-down)$", "--seed", "5", "--soak", duration).start().exits(0)
		history, err := reports.ReadHistory(bytes.NewReader(i.artifact("history.jsonl")))
		i.Expect(err).NotTo(HaveOccurred())
		var specs []string
		for _, entry := range history {
			if specs = append(specs, entry.Spec); strings.Contains(entry.Step, ", then ") {
				rounds = append(rounds, regexp.MustCompile(`shakedown-\S+/`).ReplaceAllString(entry.Step, ""))
			}
		}
		i.Expect(slices.Compact(specs)).To(HaveLen(2), "want each spec's lines together")
		return rounds
	}
	g, whole, brief := NewWithT(t), soak("150s"), soak("20s")
	g.Expect(len(whole)).To(BeNumerically(">=", 10))
	g.Expect(whole[:len(brief)]).To(Equal(brief))
}
