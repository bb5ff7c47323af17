package lock

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/internal/journal"
)

// ErrTakenOver means that someone else has the Lease, and the journal with it.
var ErrTakenOver = errors.New("the Lease was taken over")

var errRemoved = errors.New("the Lease was deleted")

// Lock is the Lease in our hands. It renews itself until Release or HandOver.
type Lock struct {
	leases coordinationclient.LeaseInterface
	holder string

	life         context.Context
	lose         context.CancelCauseFunc
	stopRenewing func()

	mutex   sync.Mutex
	object  *coordinationv1.Lease
	entries []*journal.Entry
	// ending is true from End, and released from Release.
	ending, released bool
}

// Life ends, with the reason as its cause, once the Lease may be someone else's.
func (h *Lock) Life() context.Context { return h.life }

// Entries returns those that may be in force, oldest first.
func (h *Lock) Entries() []*journal.Entry {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Clone(h.entries)
}

// Keep returns once the cluster has the entries.
func (h *Lock) Keep(ctx context.Context, entries ...*journal.Entry) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if err := context.Cause(h.life); err != nil {
		return err
	}
	h.entries = append(h.entries, entries...)
	err := h.write(ctx)
	if err != nil {
		h.entries = h.entries[:len(h.entries)-len(entries)]
	}
	return err
}

// Drop forgets entries. The cluster learns of that with the next write, since undoing them twice is harmless.
func (h *Lock) Drop(entries ...*journal.Entry) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.entries = slices.DeleteFunc(h.entries, func(entry *journal.Entry) bool { return slices.Contains(entries, entry) })
}

// End tells others that we are only cleaning up. Its success proves that the Lease is ours at this moment,
// even if its Life is over. One that someone deleted is made again.
func (h *Lock) End(ctx context.Context) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.released {
		return nil
	}
	h.ending = true
	err := h.write(ctx)
	if errors.Is(err, errRemoved) {
		h.object = blank()
		err = h.write(ctx)
	}
	return err
}

// HandOver stops renewing, for another process to Take the Lease under the same name.
func (h *Lock) HandOver(ctx context.Context) error {
	h.stopRenewing()
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.ending = false
	return h.write(ctx)
}

// Release deletes the Lease. If entries remain it stays with no holder, for the next to take at once.
func (h *Lock) Release(ctx context.Context) error {
	h.stopRenewing()
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.released = true
	if err := h.write(ctx); err != nil {
		return err
	}
	if len(h.entries) > 0 {
		h.holder = ""
		return h.store(ctx)
	}
	return ctrlclient.IgnoreNotFound(h.leases.Delete(ctx, Name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &h.object.ResourceVersion}}))
}

// write is store, but gets past a conflict that leaves us the holder, such as our own write whose answer was lost.
func (h *Lock) write(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, renewalLimit/2)
	defer cancel()
	err := h.store(ctx)
	if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && !apierrors.IsAlreadyExists(err) {
		return err
	}
	present, err := h.leases.Get(ctx, Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return errRemoved
	case err != nil:
		return err
	case holderOf(present) != h.holder:
		return fmt.Errorf("%w by %q", ErrTakenOver, holderOf(present))
	default:
		h.object = present
		return h.store(ctx)
	}
}

// store fails unless the Lease is as we last saw it.
func (h *Lock) store(ctx context.Context) error {
	text, err := journal.Encode(h.entries)
	if err != nil {
		return err
	}
	wanted := h.object.DeepCopy()
	wanted.Spec = coordinationv1.LeaseSpec{HolderIdentity: &h.holder, LeaseDurationSeconds: new(int32(duration.Seconds())), RenewTime: new(metav1.NowMicro())}
	metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, journalAnnotation, text)
	if delete(wanted.Annotations, endingAnnotation); h.ending {
		wanted.Annotations[endingAnnotation] = "true"
	}
	if wanted.UID == "" {
		wanted, err = h.leases.Create(ctx, wanted, metav1.CreateOptions{})
	} else {
		wanted, err = h.leases.Update(ctx, wanted, metav1.UpdateOptions{})
	}
	if err == nil {
		h.object = wanted
	}
	return err
}

func (h *Lock) beginRenewing(ctx context.Context) {
	h.life, h.lose = context.WithCancelCause(context.WithoutCancel(ctx))
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var renewing sync.WaitGroup
	renewing.Go(func() { h.renew(ctx) })
	h.stopRenewing = func() {
		cancel()
		renewing.Wait()
	}
}

// renew goes on trying after the end of Life, since the clean-up needs the Lease once the connection is back.
func (h *Lock) renew(ctx context.Context) {
	overdue := time.AfterFunc(renewalLimit, func() {
		h.lose(fmt.Errorf("the connection to the cluster is lost: its Lease could not be renewed for %s", renewalLimit))
	})
	defer overdue.Stop()
	for ticks := time.Tick(renewEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		h.mutex.Lock()
		err := h.write(ctx)
		h.mutex.Unlock()
		if err == nil {
			overdue.Reset(renewalLimit)
		} else if errors.Is(err, ErrTakenOver) || errors.Is(err, errRemoved) {
			h.lose(err)
		}
	}
}
