package journal_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"pgregory.net/rapid"

	"github.com/shakedown/shakedown/internal/journal"
	"github.com/shakedown/shakedown/internal/testsupport/seeded"
)

// drawChange makes up a change to a node as it is now. Few keys and values make collisions common.
func drawChange(t *rapid.T, node *corev1.Node) journal.Change {
	key := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "key")
	after := rapid.Ptr(rapid.SampledFrom([]string{"", "x", "y"}), true).Draw(t, "value")
	switch rapid.IntRange(0, 2).Draw(t, "kind") {
	case 0:
		label := &journal.Label{Key: key, After: after}
		if before, present := node.Labels[key]; present {
			label.Before = &before
		}
		return journal.Change{Label: label}
	case 1:
		effect := rapid.SampledFrom([]corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute}).Draw(t, "effect")
		taint := &journal.Taint{Key: key, Effect: effect, After: after}
		for _, present := range node.Spec.Taints {
			if present.Key == key && present.Effect == effect {
				taint.Before = &present.Value
			}
		}
		return journal.Change{Taint: taint}
	default:
		return journal.Change{Cordon: &journal.Cordon{Before: node.Spec.Unschedulable, After: !node.Spec.Unschedulable}}
	}
}

func scramble(t *rapid.T, node *corev1.Node, record func(journal.Change)) {
	for range rapid.IntRange(0, 8).Draw(t, "changes") {
		change := drawChange(t, node)
		record(change)
		change.Apply(node)
	}
}

func expectSame(t *rapid.T, got, want *corev1.Node) {
	g := NewWithT(t)
	g.Expect(equality.Semantic.DeepEqual(got.Labels, want.Labels)).To(BeTrue(), "labels %v, want %v", got.Labels, want.Labels)
	g.Expect(got.Spec.Taints).To(ConsistOf(want.Spec.Taints))
	g.Expect(got.Spec.Unschedulable).To(Equal(want.Spec.Unschedulable))
}

func TestUndoingEverythingRestoresTheNode(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		node := &corev1.Node{}
		scramble(t, node, func(journal.Change) {})
		original := node.DeepCopy()

		var written journal.Journal
		scramble(t, node, func(change journal.Change) {
			NewWithT(t).Expect(written.Write(t.Context(), "fault", change)).To(HaveLen(1))
		})
		for _, entry := range written.Pending() {
			NewWithT(t).Expect(entry.Change.Revert(node)).To(BeTrue())
			written.Remove(entry)
		}
		expectSame(t, node, original)
		NewWithT(t).Expect(written.Pending()).To(BeEmpty())
	})
}

func TestUndoLeavesWhatOthersChangedSince(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		node := &corev1.Node{}
		scramble(t, node, func(journal.Change) {})
		ours := drawChange(t, node)
		ours.Apply(node)
		theirs := drawChange(t, node)
		theirs.Apply(node)
		overwritten, before := !ours.Holds(node), node.DeepCopy()

		NewWithT(t).Expect(ours.Revert(node)).To(Equal(!overwritten))
		if overwritten {
			expectSame(t, node, before)
		}
	})
}

// lenient is a keeper that takes anything.
type lenient struct{ journal.Keeper }

func (lenient) Keep(context.Context, ...*journal.Entry) error { return nil }

func TestAKeptJournalRefusesAChangeThatOnlyCodeCanUndo(t *testing.T) {
	g, kept := NewWithT(t), journal.Journal{Keeper: lenient{}}
	change := journal.Change{Node: "a", Undo: func(context.Context) error { return nil }}
	g.Expect(kept.Write(t.Context(), "fault", change)).Error().To(MatchError(HavePrefix("its undoing is code")))
	g.Expect(kept.Pending()).To(BeEmpty())
}
