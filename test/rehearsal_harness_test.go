//go:build linux

package test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/shakedown/shakedown/internal/testsupport/sample"
	"github.com/shakedown/shakedown/reports"
)

func rehearse(t *testing.T, cluster *sample.Cluster, args ...string) *invocation {
	t.Helper()
	return prepare(t, slices.Concat([]string{"rehearse"}, args, []string{"--snapshot", "cluster.json"})...).withFile("cluster.json", string(cluster.JSON()))
}

// ends returns the report of a rehearsal that ran to its end. Its findings are checked before its exit code, as they say more.
func (i *invocation) ends() reports.Report {
	i.t.Helper()
	i.start().Eventually(i.session).Should(gexec.Exit())
	report := i.report()
	i.Expect(report.Problems).To(BeEmpty())
	for _, found := range report.Findings {
		i.Expect([]string{found.Message, found.Fix}).To(HaveEach(Not(BeEmpty())))
	}
	return report
}

func is(code, object string, more ...OmegaMatcher) OmegaMatcher {
	return SatisfyAll(append([]OmegaMatcher{HaveField("Code", code), HaveField("Object", object)}, more...)...)
}

func at(node string) OmegaMatcher { return HaveField("Node", node) }

func saying(text string) OmegaMatcher { return HaveField("Message", ContainSubstring(text)) }

func causing(findings ...OmegaMatcher) OmegaMatcher {
	return HaveField("Particulars.Caused", ConsistOf(findings))
}

// A rehearsalCase has a namespace and a pool of nodes to itself, both of its name, so that many share one twin.
type rehearsalCase struct {
	name string
	// build makes the flaw, or its fixed counterpart.
	build func(c *sample.Cluster, name string, fixed bool)
	// flawed is all that is found in it. Once fixed, only what remains is.
	flawed, remains []OmegaMatcher
}

// either picks the flawed or the fixed form of a setting.
func either[T any](fixed bool, flaw, cure T) T {
	if fixed {
		return cure
	}
	return flaw
}

func rehearseCases(t *testing.T, cases []rehearsalCase, flawedExit int, args ...string) {
	t.Helper()
	for _, fixed := range []bool{false, true} {
		t.Run(either(fixed, "flawed", "fixed"), func(t *testing.T) {
			t.Parallel()
			cluster := sample.New()
			for _, c := range cases {
				c.build(cluster, c.name, fixed)
			}
			// Each case has one outcome, so a close call needs no repeat.
			i := rehearse(t, cluster, append(slices.Clone(args), "--repeat", "1")...)
			others := i.ends().Findings
			for _, c := range cases {
				own := func(found reports.Finding) bool { return strings.Split(found.Object, "/")[1] == c.name }
				found := slices.DeleteFunc(slices.Clone(others), func(found reports.Finding) bool { return !own(found) })
				others = slices.DeleteFunc(others, own)
				t.Run(c.name, func(t *testing.T) { NewWithT(t).Expect(found).To(ConsistOf(either(fixed, c.flawed, c.remains))) })
			}
			i.Expect(others).To(BeEmpty())
			i.exits(either(fixed, flawedExit, 0))
		})
	}
}
