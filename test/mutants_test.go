//go:build linux

package test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/reports"
)

// A mutant is a real control plane that is broken on purpose.
type mutant struct {
	name string
	// plugin is one of the scheduler's to switch off, flag one for "shakedown run", and declared a line of the config's timing.
	plugin, flag, declared string
	// caught maps each spec about the rule to the reason that it must fail for.
	caught map[string]string
	// unrelated specs must pass, unless their pods happen to break the invariant that breaks names. Some spec's must.
	unrelated []string
	breaks    string
	inCI      bool
}

// TestMutants is "make mutants".
func TestMutants(t *testing.T) {
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			if !m.inCI {
				long(t)
			}
			i := m.prepare(t)
			defer func() { fmt.Println(m.fate(i)) }()
			m.check(i)
		})
	}
}

func (m mutant) prepare(t *testing.T) *invocation {
	t.Helper()
	args, disabled := []string{"--focus", m.focus(), "--procs", "2", "--scheduler-config", "scheduler.yaml", "--config", "config.yaml"}, ""
	if m.flag != "" {
		args = append(args, m.flag)
	}
	if m.plugin != "" {
		disabled = "profiles: [{plugins: {multiPoint: {disabled: [{name: " + m.plugin + "}]}}}]"
	}
	return onEmbedded(t, args...).withFile("scheduler.yaml", schedulerHeader+disabled).withFile("config.yaml", "timing:\n  "+m.declared)
}

func (m mutant) fate(i *invocation) string {
	var catchers []string
	for _, spec := range i.report().Specs {
		if spec.Verdict == reports.Fail {
			catchers = append(catchers, fmt.Sprintf("\n  %-32s %s", spec.ID, spec.Reason))
		}
	}
	if len(catchers) == 0 {
		return "SURVIVED " + m.name
	}
	return "CAUGHT " + m.name + strings.Join(catchers, "")
}

func (m mutant) focus() string {
	return "^(" + strings.Join(slices.AppendSeq(slices.Clone(m.unrelated), maps.Keys(m.caught)), "|") + ")$"
}

func (m mutant) check(i *invocation) {
	i.t.Helper()
	specs := i.start().exits(1).report().Specs
	i.Expect(specs).To(HaveLen(len(m.caught) + len(m.unrelated)))
	if m.breaks != "" {
		i.Expect(i.stdout()).To(MatchRegexp("want no " + m.breaks))
	}
	for _, spec := range specs {
		reason, caught := m.caught[spec.ID]
		if !caught {
			i.Expect(spec).To(Or(HaveField("Verdict", reports.Pass), HaveField("Reason", MatchRegexp("^want no %s, got", m.breaks))))
			continue
		}
		i.Expect(spec.Verdict).To(Equal(reports.Fail), spec.ID)
		i.Expect(spec.Reason).To(MatchRegexp("^"+reason), spec.ID)
		i.Expect(i.stdout()).To(ContainSubstring("again: shakedown run --focus '^%s$' --seed ", spec.ID))
		i.Expect(i.artifact("logs/specs/" + spec.ID + "/events.txt")).To(ContainSubstring("step   deploy "))
	}
}

func TestTheRegressionSpecsFailOnTheReleasesThatShippedTheirBugs(t *testing.T) {
	const pending = `want every replica running on worker-b.* got 1 Pending`
	bugs := map[string]struct {
		reason   string
		releases []string
	}{
		"regression/volume-lists-missing-node":  {pending, []string{"1.29.4"}},
		"regression/hostname-is-not-node-name":  {pending, []string{"1.29.4", "1.30.3"}},
		"regression/budget-selects-all":         {"want the drain refused with 429", []string{"1.23.6", "1.25.3"}},
		"regression/surge-skips-tainted-node":   {"want no new pod for the tainted node", []string{"1.23.6", "1.25.3"}},
		"regression/labelled-while-tainted":     {"want every replica bound to worker-b.* got 1 Pending", []string{"1.23.6"}},
		"regression/spread-skips-excluded-node": {"want every replica running on worker-a.* got 1 on worker-b", []string{"1.23.6"}},
	}
	for _, release := range []string{"1.23.6", "1.25.3", "1.29.4", "1.30.3"} {
		t.Run(release, func(t *testing.T) {
			long(t)
			m := mutant{caught: map[string]string{}}
			for id, bug := range bugs {
				if slices.Contains(bug.releases, release) {
					m.caught[id] = bug.reason
				} else {
					m.unrelated = append(m.unrelated, id)
				}
			}
			m.check(onEmbedded(t, "--focus", "^regression/", "--kubernetes", release))
		})
	}
}
