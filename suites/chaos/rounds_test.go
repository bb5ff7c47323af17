package chaos

import (
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/shakedown/shakedown/internal/testsupport/seeded"
)

func deal(seed int64, count int) (dealt []round) {
	for round := range rounds(seed) {
		dealt = append(dealt, round)
		if len(dealt) == count {
			break
		}
	}
	return dealt
}

func TestTheSeedAloneDecidesTheRounds(t *testing.T) {
	g := NewWithT(t)
	g.Expect(deal(7, 50)).To(Equal(deal(7, 50)))
	g.Expect(deal(7, 50)).NotTo(Equal(deal(8, 50)))
}

func TestEveryFaultComesBeforeAnyComesAgain(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		dealt := deal(rapid.Int64().Draw(t, "seed"), int(outages))
		seenChanges, seenOutages := map[change]bool{}, map[outage]bool{}
		for i, round := range dealt {
			seenOutages[round.outage] = true
			if i < int(changes) {
				seenChanges[round.change] = true
			}
		}
		NewWithT(t).Expect(seenChanges).To(HaveLen(int(changes)))
		NewWithT(t).Expect(seenOutages).To(HaveLen(int(outages)))
	})
}
