package lock

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// renewedAt returns another holder's Lease, of the usual duration.
func renewedAt(at time.Time) *coordinationv1.Lease {
	lease := blank()
	lease.Spec = coordinationv1.LeaseSpec{
		HolderIdentity: new("other"), LeaseDurationSeconds: new(int32(duration.Seconds())), RenewTime: new(metav1.NewMicroTime(at)),
	}
	return lease
}

// advance moves the fake clock of a synctest bubble, and takes no real time.
func advance(span time.Duration) { <-time.After(span) }

func TestASilentHolderExpiresByOurClockAlone(t *testing.T) {
	for name, skew := range map[string]time.Duration{"its clock is behind": -time.Hour, "its clock is ahead": time.Hour} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g := NewWithT(t)
				var said []string
				other := otherHolder{say: func(text string) { said = append(said, text) }}
				lease := renewedAt(time.Now().Add(skew))

				g.Expect(other.expired(lease)).To(BeFalse())
				advance(duration)
				g.Expect(other.expired(lease)).To(BeFalse())
				advance(poll)
				g.Expect(other.expired(lease)).To(BeTrue())
				g.Expect(said).To(ConsistOf(HavePrefix("other holds the Lease default/shakedown: waiting up to 30s")))
			})
		})
	}
}

func TestAHolderThatRenewsIsRefusedUnlessItIsCleaningUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		other := otherHolder{say: func(string) {}}
		g.Expect(other.expired(renewedAt(time.Now()))).To(BeFalse())

		advance(poll)
		g.Expect(other.expired(renewedAt(time.Now()))).To(BeFalse(), "want a moment for a run that was just killed to say that it is ending")

		for range 2 * duration / renewEvery {
			advance(renewEvery)
			ending := renewedAt(time.Now())
			ending.Annotations[endingAnnotation] = "true"
			g.Expect(other.expired(ending)).To(BeFalse(), "want a clean-up waited for, however long it takes")
		}

		advance(renewEvery)
		g.Expect(other.expired(renewedAt(time.Now()))).Error().To(MatchError(HavePrefix("another run is at work in this cluster, other")))
	})
}
