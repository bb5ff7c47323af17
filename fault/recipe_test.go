package fault_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/reports"
)

// described is a cluster that has only its capabilities. Nothing is ever sent to it.
type described struct {
	clusters.Cluster
	capabilities []clusters.Capability
}

func (d described) Info() clusters.Info {
	return clusters.Info{Capabilities: d.capabilities, Config: &rest.Config{Host: "http://127.0.0.1:1"}}
}

// A lamp is what the recipe of these tests switches on.
type lamp struct {
	*fault.Injector
	recipe fault.Recipe
	on     bool
	stages []reports.Fault
}

func (l *lamp) turn(on bool, err error) func(context.Context, kubernetes.Interface) error {
	return func(context.Context, kubernetes.Interface) error {
		l.on = on
		return err
	}
}

func (l *lamp) inject(ctx context.Context) error { return l.Inject(ctx, fault.New(l.recipe)) }

func newLamp(g Gomega, capabilities ...clusters.Capability) *lamp {
	l := &lamp{}
	l.recipe = fault.Recipe{
		Name: "light a", Node: "a", Make: l.turn(true, nil), Undo: l.turn(false, nil),
		InForce: func(context.Context, kubernetes.Interface) (bool, error) { return l.on, nil },
	}
	var err error
	l.Injector, err = fault.NewInjector(described{capabilities: capabilities}, func(stage reports.Fault) { l.stages = append(l.stages, stage) })
	g.Expect(err).NotTo(HaveOccurred())
	return l
}

func stages(wanted ...reports.Stage) OmegaMatcher {
	var entries []reports.Fault
	for _, stage := range wanted {
		entries = append(entries, reports.Fault{Name: "light a", Node: "a", Stage: stage})
	}
	return Equal(entries)
}

func TestARecipe(t *testing.T) {
	broken := errors.New("broken")
	for name, check := range map[string]func(context.Context, Gomega, *lamp){
		"goes through every stage, and is undone once": func(ctx context.Context, g Gomega, l *lamp) {
			g.Expect(l.inject(ctx)).To(Succeed())
			g.Expect(l.on).To(BeTrue())
			g.Expect(errors.Join(l.Undo(ctx, fault.New(l.recipe)), l.UndoAll(ctx))).To(Succeed())
			g.Expect(l.on).To(BeFalse())
			g.Expect(l.stages).To(stages(reports.Injecting, reports.Injected, reports.Undoing, reports.Undone))
		},
		"is injected only once its effect shows": func(ctx context.Context, g Gomega, l *lamp) {
			due := time.Now().Add(9 * time.Second)
			l.recipe.InForce = func(context.Context, kubernetes.Interface) (bool, error) { return time.Now().After(due), nil }
			g.Expect(l.inject(ctx)).To(Succeed())
			g.Expect(time.Now()).To(BeTemporally(">", due))
		},
		"that does nothing says so, and is undone all the same": func(ctx context.Context, g Gomega, l *lamp) {
			l.recipe.Make = l.turn(false, nil)
			g.Expect(l.inject(ctx)).To(MatchError(fault.ErrNoEffect))
			g.Expect(l.UndoAll(ctx)).To(Succeed())
			g.Expect(l.stages).To(stages(reports.Injecting, reports.Undoing, reports.Undone))
		},
		"neither claims nor lifts what was in force already": func(ctx context.Context, g Gomega, l *lamp) {
			l.on = true
			g.Expect(l.inject(ctx)).To(MatchError(fault.ErrNoEffect))
			g.Expect(l.UndoAll(ctx)).To(Succeed())
			g.Expect(l.on).To(BeTrue())
		},
		"that fails half way is undone": func(ctx context.Context, g Gomega, l *lamp) {
			l.recipe.Make = l.turn(true, broken)
			g.Expect(l.inject(ctx)).To(MatchError(broken))
			g.Expect(l.UndoAll(ctx)).To(Succeed())
			g.Expect(l.on).To(BeFalse())
		},
		"takes no error for proof": func(ctx context.Context, g Gomega, l *lamp) {
			l.recipe.InForce = func(context.Context, kubernetes.Interface) (bool, error) {
				if l.on {
					return true, broken
				}
				return false, nil
			}
			g.Expect(l.inject(ctx)).To(MatchError(broken))
		},
		"stays in the journal while its undoing does nothing": func(ctx context.Context, g Gomega, l *lamp) {
			l.recipe.Undo = l.turn(true, nil)
			g.Expect(l.inject(ctx)).To(Succeed())
			g.Expect(l.UndoAll(ctx)).To(MatchError(ContainSubstring("still in force")))
			g.Expect(l.UndoAll(ctx)).NotTo(Succeed())
			g.Expect(l.stages).To(stages(reports.Injecting, reports.Injected, reports.Undoing, reports.Undoing))
		},
		"with no undoing is not made": func(ctx context.Context, g Gomega, l *lamp) {
			l.recipe.Undo = nil
			g.Expect(l.inject(ctx)).To(MatchError(ContainSubstring("a recipe needs")))
			g.Expect(l.on).To(BeFalse())
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := NewWithT(t)
				check(t.Context(), g, newLamp(g, clusters.Own))
			})
		})
	}
}

func TestNoneOfARecipeRunsInSomeoneElsesCluster(t *testing.T) {
	g := NewWithT(t)
	l, ran := newLamp(g, clusters.Kubelet, clusters.Canaries, clusters.NoExecute, clusters.Power), errors.New("it ran")
	l.recipe.Make, l.recipe.Undo = l.turn(true, ran), l.turn(true, ran)
	l.recipe.InForce = func(context.Context, kubernetes.Interface) (bool, error) { return false, ran }
	g.Expect(fault.New(l.recipe).Needs()).To(ConsistOf(clusters.Own))
	g.Expect(l.inject(t.Context())).To(MatchError("light a: it needs own-cluster, which the cluster lacks"))
	g.Expect(l.UndoAll(t.Context())).To(Succeed())
}
