package node

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
)

func TestOneBrokenNodeIsBlamedAlone(t *testing.T) {
	for size := 3; size <= groupSize; size++ {
		probes := make([]*probe, size)
		for i := range probes {
			probes[i] = &probe{}
		}
		broken := probes[size/2]
		for way, fails := range map[string]func(*trial) bool{
			"out":  func(t *trial) bool { return t.from == broken },
			"in":   func(t *trial) bool { return t.to == broken },
			"both": func(t *trial) bool { return t.from == broken || t.to == broken },
		} {
			failed := slices.DeleteFunc(ring(probes), func(t *trial) bool { return !fails(t) })
			for p, blamed := range culprits(probes, failed) {
				NewWithT(t).Expect(blamed).To(Equal(p == broken), "%s, among %d", way, size)
			}
		}
	}
}

func TestTheOutsidersAreNotBlamedForAGroupThatIsCutOff(t *testing.T) {
	for size := 1; size <= groupSize; size++ {
		probes := []*probe{{peerOnly: true}, {peerOnly: true}}
		for range size {
			probes = append(probes, &probe{})
		}
		failed := slices.DeleteFunc(ring(probes), func(t *trial) bool { return t.from.peerOnly == t.to.peerOnly })
		g := NewWithT(t)
		g.Expect(failed).NotTo(BeEmpty())
		g.Expect(culprits(probes, failed)).
			To(SatisfyAll(HaveKeyWithValue(BeIdenticalTo(probes[0]), false), HaveKeyWithValue(BeIdenticalTo(probes[1]), false)), "among %d", size)
	}
}
