package because_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/framework/because"
)

func TestCausesAreCountedInEveryWording(t *testing.T) {
	g := NewWithT(t)
	for _, message := range []string{
		"0/4 nodes are available: 1 node(s) had taint {a: }, that the pod didn't tolerate, " +
			"1 node(s) had taint {b: }, that the pod didn't tolerate, 2 Insufficient cpu.",
		"0/4 nodes are available: 1 node(s) had untolerated taint {a: }, 1 node(s) had untolerated taint {b: }, 2 Insufficient cpu. " +
			"preemption: 0/4 nodes are available: 2 Insufficient cpu.",
		"0/4 nodes are available: 2 Insufficient cpu, 2 node(s) had untolerated taint(s). no new claims to deallocate, preemption: 0/4 nodes are available.",
	} {
		g.Expect(because.Tainted(2).Explains(message)).To(BeTrue(), message)
		g.Expect(because.NoCPU(2).Explains(message)).To(BeTrue(), message)
		g.Expect(because.Tainted(1).Explains(message)).To(BeFalse(), message)
		g.Expect(because.Cordoned(2).Explains(message)).To(BeFalse(), message)
	}
}
