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

// A Lock is the Lease while we hold it. It renews itself until Release or HandOver.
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
func (l *Lock) Life() context.Context { return l.life }

// Entries returns those that may be in force, oldest first.
func (l *Lock) Entries() []*journal.Entry {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.entries)
}

// Keep returns once the cluster has the entries.
func (l *Lock) Keep(ctx context.Context, entries ...*journal.Entry) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if err := context.Cause(l.life); err != nil {
		return err
	}
	l.entries = append(l.entries, entries...)
	err := l.write(ctx)
	if err != nil {
		l.entries = l.entries[:len(l.entries)-len(entries)]
	}
	return err
}

// Drop forgets entries. The cluster learns of that with the next write, since undoing them twice is harmless.
func (l *Lock) Drop(entries ...*journal.Entry) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.entries = slices.DeleteFunc(l.entries, func(entry *journal.Entry) bool { return slices.Contains(entries, entry) })
}

// End tells others that we are only cleaning up. Its success proves that the Lease is ours at this moment,
// even if its Life is over. One that someone deleted is made again.
func (l *Lock) End(ctx context.Context) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.released {
		return nil
	}
	l.ending = true
	err := l.write(ctx)
	if errors.Is(err, errRemoved) {
		l.object = blank()
		err = l.write(ctx)
	}
	return err
}

// HandOver stops renewing, so that another process can Acquire the Lease under the same holder name.
func (l *Lock) HandOver(ctx context.Context) error {
	l.stopRenewing()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.ending = false
	return l.write(ctx)
}

// Release deletes the Lease. If entries remain it stays with no holder, for the next to take at once.
func (l *Lock) Release(ctx context.Context) error {
	l.stopRenewing()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.released = true
	if err := l.write(ctx); err != nil {
		return err
	}
	if len(l.entries) > 0 {
		l.holder = ""
		return l.store(ctx)
	}
	unchanged := &metav1.Preconditions{ResourceVersion: &l.object.ResourceVersion}
	return ctrlclient.IgnoreNotFound(l.leases.Delete(ctx, Name, metav1.DeleteOptions{Preconditions: unchanged}))
}

// write is store, but gets past a conflict that leaves us the holder, such as our own write whose answer was lost.
func (l *Lock) write(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, renewalLimit/2)
	defer cancel()
	err := l.store(ctx)
	if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && !apierrors.IsAlreadyExists(err) {
		return err
	}
	present, err := l.leases.Get(ctx, Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return errRemoved
	case err != nil:
		return err
	case holderOf(present) != l.holder:
		return fmt.Errorf("%w by %q", ErrTakenOver, holderOf(present))
	default:
		l.object = present
		return l.store(ctx)
	}
}

// store fails unless the Lease is as we last saw it.
func (l *Lock) store(ctx context.Context) error {
	text, err := journal.Encode(l.entries)
	if err != nil {
		return err
	}
	wanted := l.object.DeepCopy()
	wanted.Spec = coordinationv1.LeaseSpec{HolderIdentity: &l.holder, LeaseDurationSeconds: new(int32(duration.Seconds())), RenewTime: new(metav1.NowMicro())}
	metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, journalAnnotation, text)
	delete(wanted.Annotations, endingAnnotation)
	if l.ending {
		wanted.Annotations[endingAnnotation] = "true"
	}
	if wanted.UID == "" {
		wanted, err = l.leases.Create(ctx, wanted, metav1.CreateOptions{})
	} else {
		wanted, err = l.leases.Update(ctx, wanted, metav1.UpdateOptions{})
	}
	if err == nil {
		l.object = wanted
	}
	return err
}

func (l *Lock) beginRenewing(ctx context.Context) {
	l.life, l.lose = context.WithCancelCause(context.WithoutCancel(ctx))
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var renewing sync.WaitGroup
	renewing.Go(func() { l.renew(ctx) })
	l.stopRenewing = func() {
		cancel()
		renewing.Wait()
	}
}

// renew goes on trying after the end of Life, since the clean-up needs the Lease once the connection is back.
func (l *Lock) renew(ctx context.Context) {
	overdue := time.AfterFunc(renewalLimit, func() {
		l.lose(fmt.Errorf("the connection to the cluster is lost: its Lease could not be renewed for %s", renewalLimit))
	})
	defer overdue.Stop()
	for ticks := time.Tick(renewEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		l.mutex.Lock()
		err := l.write(ctx)
		l.mutex.Unlock()
		if err == nil {
			overdue.Reset(renewalLimit)
		} else if errors.Is(err, ErrTakenOver) || errors.Is(err, errRemoved) {
			l.lose(err)
		}
	}
}
