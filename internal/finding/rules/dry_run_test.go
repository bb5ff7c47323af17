package rules_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/finding/rules"
	"github.com/shakedown/shakedown/reports"
)

// afterDryRun judges a history in which the pod of shop/web is removed after the action, and that of shop/idle stays.
func afterDryRun(g *WithT, kind reports.WorkloadKind, dryRun reports.DryRun, action reports.Action) []reports.Finding {
	web := reports.Pod{Namespace: "shop", Name: "web", UID: "web", Node: "a", Demands: &reports.Demands{Controller: "Set/shop/web"}}
	idle := reports.Pod{Namespace: "shop", Name: "idle", UID: "idle", Node: "b", Demands: &reports.Demands{Controller: "Set/shop/idle"}}
	removed := web
	removed.Deleted = true
	history := reports.History{{Start: &reports.Start{}}}
	for _, pod := range []*reports.Pod{&web, &idle} {
		id := pod.Demands.Controller
		workload := &reports.UserWorkload{ID: id, Kind: kind, Name: id, Owner: id, Members: []string{id}}
		history = append(history, reports.Entry{UserWorkload: workload}, reports.Entry{Pod: pod})
	}
	history = append(history, reports.History{{DryRun: &dryRun}, {Action: &action}, {Pod: &removed}, {Steady: &reports.Steady{Node: "a"}}}...)
	result, err := rules.Apply(func(visit func(reports.Entry)) error {
		for _, entry := range history {
			visit(entry)
		}
		return nil
	})
	g.Expect(err).NotTo(HaveOccurred())
	return result.Findings
}

func TestARefusedDryRunBlocksOnlyWhereAPodMustBeReplaced(t *testing.T) {
	g := NewWithT(t)
	drain, loss := reports.Action{Verb: reports.Drain, Target: "a"}, reports.Action{Verb: reports.Lose, Target: "a", Nodes: []string{"a"}}
	refusal := reports.DryRun{Controller: "Set/shop/web", Refused: true, Message: "no latest tag"}
	blocker := ConsistOf(And(is("never-returns", "Set/shop/web", "no latest tag"), at("a")))
	g.Expect(afterDryRun(g, reports.Replicated, refusal, drain)).To(blocker)
	g.Expect(afterDryRun(g, reports.Replicated, refusal, loss)).To(blocker)
	g.Expect(afterDryRun(g, reports.Daemon, refusal, drain)).To(blocker)
	g.Expect(afterDryRun(g, reports.Daemon, refusal, loss)).To(BeEmpty())
	refusal.Controller = "Set/shop/idle"
	g.Expect(afterDryRun(g, reports.Replicated, refusal, drain)).To(BeEmpty())
}

func TestADryRunWithNoAnswerIsUnmodelled(t *testing.T) {
	g := NewWithT(t)
	unanswered := reports.DryRun{Controller: "Set/shop/web", Message: "does not support dry run"}
	findings := afterDryRun(g, reports.Replicated, unanswered, reports.Action{Verb: reports.Drain, Target: "a"})
	g.Expect(findings).To(ConsistOf(is("unmodelled", "Set/shop/web", "does not support dry run")))
}
