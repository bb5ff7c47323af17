package unschedulable_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/kube/unschedulable"
)

func TestEachReleasesWordingIsCounted(t *testing.T) {
	for _, c := range []struct {
		message string
		reason  unschedulable.Reason
		nodes   int
	}{
		{"0/3 nodes are available: 1 node(s) had taint {a: }, that the pod didn't tolerate, 2 Insufficient cpu.", unschedulable.Taint, 1},
		{"0/3 nodes are available: 1 node(s) had untolerated taint {a: }, 2 node(s) had untolerated taint {b: }.", unschedulable.Taint, 3},
		{"0/3 nodes are available: 2 node(s) had volume node affinity conflict.", unschedulable.VolumeNodeAffinity, 2},
		{"0/3 nodes are available: 2 node(s) didn't match PersistentVolume's node affinity.", unschedulable.VolumeNodeAffinity, 2},
		{"0/3 nodes are available: 3 Insufficient cpu. preemption: 0/3 nodes are available: 3 Insufficient cpu.", unschedulable.InsufficientCPU, 3},
		{"0/3 nodes are available: 1 Insufficient cpu, 2 Insufficient cpu.example.com/core.", unschedulable.InsufficientCPU, 1},
		{"0/3 nodes are available: 3 node(s) were unschedulable.", unschedulable.Taint, 0},
	} {
		g, message := NewWithT(t), unschedulable.Parse(c.message)
		g.Expect(message.Nodes(c.reason)).To(Equal(c.nodes), c.message)
		g.Expect(message.Has(c.reason)).To(Equal(c.nodes > 0), c.message)
	}
}

func TestAMessageIsShownWithoutPreemption(t *testing.T) {
	g := NewWithT(t)
	message := unschedulable.Parse(`0/2 nodes are available: persistentvolumeclaim "data" not found. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Too many pods.`)
	g.Expect(message.String()).To(Equal(`0/2 nodes are available: persistentvolumeclaim "data" not found`))
	g.Expect(message.Has(unschedulable.MissingClaim("data"))).To(BeTrue())
	g.Expect(message.Has(unschedulable.MissingClaim("dat"), unschedulable.TooManyPods)).To(BeFalse())
}
