package lock_test

import (
	"context"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/internal/controlplane"
	"github.com/shakedown/shakedown/internal/controlplane/binaries"
	"github.com/shakedown/shakedown/internal/controlplane/local"
	"github.com/shakedown/shakedown/internal/existing/lock"
	"github.com/shakedown/shakedown/internal/journal"
	"github.com/shakedown/shakedown/internal/testsupport/tier"
)

// TestOnARealAPIServer runs its cases one at a time, since a cluster has one lock.
func TestOnARealAPIServer(t *testing.T) {
	tier.Integration(t)
	client := startAPIServer(t)
	for name, test := range map[string]func(*cluster){
		"release deletes a Lease with an empty journal":              releaseDeletes,
		"release leaves a journal for the next holder":               releaseLeavesTheJournal,
		"the same holder resumes after a hand-over":                  handOver,
		"of several at once one gets the lock, and the rest refuse":  contention,
		"a holder that is cleaning up is waited for":                 waitForCleanUp,
		"a silent holder's lock is taken over, with its journal":     takeOverFromSilent,
		"a holder that has lost the lock writes nothing":             lostLock,
		"a deleted Lease stops the run, and is made for its cleanup": deletedLease,
		"a Lease that we cannot read is left as it is":               unreadableLease,
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second) // less than a Lease takes to expire
			defer cancel()
			c := &cluster{WithT: NewWithT(t), t: t, ctx: ctx, client: client, leases: client.CoordinationV1().Leases(lock.Namespace)}
			c.Expect(ctrlclient.IgnoreNotFound(c.leases.Delete(ctx, lock.Name, metav1.DeleteOptions{}))).To(Succeed())
			test(c)
		})
	}
}

func releaseDeletes(c *cluster) {
	held, entry := c.acquire("first"), cordon("a")
	c.Expect(c.lease().Spec).To(SatisfyAll(
		HaveField("HolderIdentity", HaveValue(Equal("first"))),
		HaveField("LeaseDurationSeconds", HaveValue(BeEquivalentTo(30))),
	))
	c.Expect(held.Keep(c.ctx, entry)).To(Succeed())
	c.Expect(c.journal()).To(ConsistOf(entry))

	held.Drop(entry)
	c.Expect(held.Release(c.ctx)).To(Succeed())
	c.Expect(held.End(c.ctx)).To(Succeed())
	_, err := c.leases.Get(c.ctx, lock.Name, metav1.GetOptions{})
	c.Expect(err).To(Satisfy(apierrors.IsNotFound))
}

func releaseLeavesTheJournal(c *cluster) {
	first := c.acquire("first")
	c.Expect(first.Keep(c.ctx, cordon("a"), cordon("b"))).To(Succeed())
	c.Expect(first.Release(c.ctx)).To(Succeed())
	c.Expect(c.acquire("second").Entries()).To(HaveExactElements(cordon("a"), cordon("b")))
	c.Expect(c.said).To(BeEmpty(), "want no wait")
}

func handOver(c *cluster) {
	runner := c.acquire("run")
	c.Expect(runner.Keep(c.ctx, cordon("a"))).To(Succeed())
	c.Expect(runner.HandOver(c.ctx)).To(Succeed())
	c.Expect(c.acquire("run").Entries()).To(ConsistOf(cordon("a")))
	c.Expect(c.said).To(BeEmpty(), "want no wait")
}

func contention(c *cluster) {
	holders := []string{"first", "second", "third"}
	outcomes := make([]error, len(holders))
	var all sync.WaitGroup
	for i, holder := range holders {
		all.Go(func() { _, outcomes[i] = c.tryAcquire(holder, func(string) {}) })
	}
	all.Wait()
	refused := MatchError(ContainSubstring("another run is at work in this cluster, " + *c.lease().Spec.HolderIdentity))
	c.Expect(outcomes).To(ConsistOf(BeNil(), refused, refused))
}

func waitForCleanUp(c *cluster) {
	first := c.acquire("first")
	c.Expect(first.End(c.ctx)).To(Succeed())
	outcome := make(chan error, 1)
	go func() {
		_, err := c.tryAcquire("second", func(string) {})
		outcome <- err
	}()
	// By the second renewal, a holder that was not cleaning up would have been refused.
	for range 2 {
		c.Eventually(c.ctx, c.lease).WithPolling(100 * time.Millisecond).ShouldNot(HaveField("ResourceVersion", c.lease().ResourceVersion))
	}
	c.Expect(outcome).NotTo(Receive())
	c.Expect(first.Release(c.ctx)).To(Succeed())
	c.Expect(<-outcome).To(Succeed())
}

func takeOverFromSilent(c *cluster) {
	dead := c.acquire("dead")
	c.Expect(dead.Keep(c.ctx, cordon("a"))).To(Succeed())
	c.Expect(dead.HandOver(c.ctx)).To(Succeed()) // it stops renewing, as a killed run does
	c.patch(`{"spec": {"leaseDurationSeconds": 1}}`)

	began := time.Now()
	c.Expect(c.acquire("next").Entries()).To(ConsistOf(cordon("a")))
	c.Expect(time.Since(began)).To(BeNumerically(">", time.Second))
	c.Expect(c.said).To(ConsistOf(HavePrefix("dead holds the Lease")))
}

func lostLock(c *cluster) {
	held := c.acquire("first")
	c.patch(`{"metadata": {"labels": {"edited": "true"}}}`)
	c.Expect(held.Keep(c.ctx, cordon("a"))).To(Succeed(), "want an edit that leaves the holder alone to do no harm")

	c.patch(`{"spec": {"holderIdentity": "second"}}`)
	c.Expect(held.Keep(c.ctx, cordon("b"))).To(MatchError(lock.ErrTakenOver))
	c.Expect(held.Entries()).To(ConsistOf(cordon("a")))
	c.Eventually(c.ctx, held.Life().Done()).Should(BeClosed())
	c.Expect(context.Cause(held.Life())).To(MatchError(lock.ErrTakenOver))
	c.Expect(held.End(c.ctx)).To(MatchError(lock.ErrTakenOver))
	c.Expect(held.Release(c.ctx)).To(MatchError(lock.ErrTakenOver))
	c.Expect(c.journal()).To(ConsistOf(cordon("a")))
}

func deletedLease(c *cluster) {
	held := c.acquire("first")
	c.Expect(held.Keep(c.ctx, cordon("a"))).To(Succeed())
	c.Expect(c.leases.Delete(c.ctx, lock.Name, metav1.DeleteOptions{})).To(Succeed())
	c.Eventually(c.ctx, held.Life().Done()).Should(BeClosed())
	c.Expect(held.Keep(c.ctx, cordon("b"))).To(MatchError("the Lease was deleted"))

	c.Expect(held.End(c.ctx)).To(Succeed())
	c.Expect(c.journal()).To(ConsistOf(cordon("a")))
}

func unreadableLease(c *cluster) {
	theirs := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: lock.Name}}
	c.Expect(c.leases.Create(c.ctx, theirs, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	c.Expect(c.tryAcquire("first", nil)).Error().To(MatchError(ContainSubstring("the Lease is not ours")))

	c.patch(`{"metadata": {"annotations": {"shakedown.test/journal": "{\"schemaVersion\": 2}"}}}`)
	c.Expect(c.tryAcquire("first", nil)).Error().To(MatchError(ContainSubstring("schemaVersion is 2")))
	c.Expect(c.lease().Spec).To(BeZero())
}

func startAPIServer(t *testing.T) kubernetes.Interface {
	t.Helper()
	g := NewWithT(t)
	programs, err := binaries.ControlPlane(t.Context(), "", "", func(string) {})
	g.Expect(err).NotTo(HaveOccurred())
	settings, err := controlplane.Configure(programs.Release, controlplane.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	plane, err := local.Start(t.Context(), programs, settings, "")
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(plane.Close()).To(Succeed()) })
	g.Eventually(plane.Client.CoreV1().Namespaces().Get, time.Minute).WithArguments(t.Context(), lock.Namespace, metav1.GetOptions{}).ShouldNot(BeNil())
	return plane.Client
}

// A cluster is one case's access to the API server.
type cluster struct {
	*WithT
	t      *testing.T
	ctx    context.Context
	client kubernetes.Interface
	leases coordinationclient.LeaseInterface
	// said holds what acquire was told while it waited.
	said []string
}

func (c *cluster) tryAcquire(holder string, say func(string)) (*lock.Lock, error) {
	held, err := lock.Acquire(c.ctx, c.client, holder, say)
	if err == nil {
		c.t.Cleanup(func() { _ = held.HandOver(context.Background()) }) // only to stop its renewals
	}
	return held, err
}

func (c *cluster) acquire(holder string) *lock.Lock {
	c.t.Helper()
	held, err := c.tryAcquire(holder, func(text string) { c.said = append(c.said, text) })
	c.Expect(err).NotTo(HaveOccurred())
	return held
}

func (c *cluster) lease() *coordinationv1.Lease {
	c.t.Helper()
	lease, err := c.leases.Get(c.ctx, lock.Name, metav1.GetOptions{})
	c.Expect(err).NotTo(HaveOccurred())
	return lease
}

func (c *cluster) patch(patch string) {
	c.t.Helper()
	c.Expect(c.leases.Patch(c.ctx, lock.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})).Error().NotTo(HaveOccurred())
}

func (c *cluster) journal() []*journal.Entry {
	c.t.Helper()
	entries, found, err := lock.Peek(c.ctx, c.client)
	c.Expect(found, err).To(BeTrue())
	return entries
}

func cordon(node string) *journal.Entry {
	return &journal.Entry{Fault: "cordon " + node, Change: journal.Change{Node: node, Cordon: &journal.Cordon{After: true}}}
}
