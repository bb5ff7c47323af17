package existing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	"github.com/shakedown/shakedown/internal/config"
	"github.com/shakedown/shakedown/internal/journal"
	"github.com/shakedown/shakedown/internal/lease"
	"github.com/shakedown/shakedown/internal/startup"
)

const (
	poll = 250 * time.Millisecond
	// restoreLimit also bounds the wait for a lost connection to return.
	restoreLimit = 2 * time.Minute
)

// A hopeless error is one that waiting cannot mend.
type hopeless struct{ error }

// A restorer undoes a journal, whichever run wrote it.
type restorer struct {
	client   kubernetes.Interface
	lease    *lease.Held
	options  Options
	settings config.Config
	say      func(string)

	// obstacles say why each entry is not yet undone.
	obstacles map[*journal.Entry]error
	// begun holds the entries whose undoing is under way.
	begun  map[*journal.Entry]time.Time
	pulses map[string]*pulse
}

func newRestorer(client kubernetes.Interface, held *lease.Held, options Options, settings config.Config, say func(string)) *restorer {
	return &restorer{client, held, options, settings, say, map[*journal.Entry]error{}, map[*journal.Entry]time.Time{}, map[string]*pulse{}}
}

// restoreAndRelease names what is left, the Lease included.
func (r *restorer) restoreAndRelease(ctx context.Context) (left []string) {
	left = r.restore(ctx)
	if err := r.lease.Release(context.WithoutCancel(ctx)); err != nil && len(left) == 0 {
		left = r.withRemedy([]string{fmt.Sprintf("the Lease %s/%s: %v", lease.Namespace, lease.Name, err)})
	}
	return left
}

// restore goes on until the journal is empty or time is up, and names what is left.
func (r *restorer) restore(ctx context.Context) (left []string) {
	var blocked error
	_ = startup.AwaitEvery(ctx, 2*poll, restoreLimit, "the clean-up", func(ctx context.Context) error {
		// Without the Lease, what looks like ours on a node could be another run's.
		if err := r.lease.End(ctx); ctx.Err() == nil {
			blocked = err
		}
		switch {
		case errors.Is(blocked, lease.ErrTakenOver):
			return nil
		case blocked != nil || ctx.Err() != nil:
			return cmp.Or(blocked, ctx.Err())
		default:
			return r.pass(ctx)
		}
	})
	for _, entry := range slices.Backward(r.lease.Entries()) {
		left = append(left, fmt.Sprintf("%s: %v", entry.Fault, cmp.Or(blocked, r.obstacles[entry], ctx.Err())))
	}
	return r.withRemedy(left)
}

func (r *restorer) withRemedy(left []string) []string {
	if len(left) > 0 {
		left[len(left)-1] += "\nto try again: " + r.options.command("shakedown", "cleanup")
	}
	return left
}

// pass tries each entry once, the newest first, and returns an obstacle that waiting may remove.
func (r *restorer) pass(ctx context.Context) (obstacle error) {
	// An older change to a node may be hidden under a newer one.
	stuck := map[string]error{}
	for _, entry := range slices.Backward(r.lease.Entries()) {
		change := entry.Change
		outcome, err := "", stuck[change.Node]
		if err == nil || change.Outage != "" {
			outcome, err = r.undo(ctx, entry)
		}
		if err == nil {
			r.lease.Drop(entry)
			r.say(outcome + ": " + entry.Fault)
			continue
		}
		if ctx.Err() != nil {
			return err
		}
		if r.obstacles[entry] = err; change.Node != "" && change.Outage == "" && ours(change) {
			stuck[change.Node] = err
		}
		if _, lost := errors.AsType[hopeless](err); !lost && !apierrors.IsForbidden(err) {
			obstacle = err
		}
	}
	return obstacle
}

// What became of an entry.
const (
	undone = "undone"
	// A change that is not in force was never made, is undone already, or has been changed by someone else since.
	notInForce = "not in force, so left as it is"
)

func (r *restorer) undo(ctx context.Context, entry *journal.Entry) (outcome string, err error) {
	switch change := entry.Change; {
	case !ours(change):
		return "", hopeless{fmt.Errorf("shakedown makes no such change, and will not undo it: see to it, and delete the Lease %s/%s", lease.Namespace, lease.Name)}
	case change.Created != nil:
		return r.remove(ctx, entry)
	case change.Outage != "":
		return r.powerOn(ctx, entry)
	default:
		reverted, err := journal.RestoreNode(ctx, r.client, change)
		if reverted {
			return undone, err
		}
		return notInForce, err
	}
}

// powerOn takes the command from the user alone. One from the journal would be anyone's to choose.
func (r *restorer) powerOn(ctx context.Context, entry *journal.Entry) (outcome string, err error) {
	node := entry.Change.Node
	_, commanded := r.begun[entry]
	r.pulses[node] = cmp.Or(r.pulses[node], &pulse{})
	switch err := r.pulses[node].check(ctx, r.client, node); {
	case err == nil && commanded:
		return undone, nil
	case err == nil || apierrors.IsNotFound(err):
		return notInForce, nil
	case !errors.Is(err, errSilent) || commanded:
		return "", err
	case len(r.settings.PowerOn) == 0:
		return "", fmt.Errorf("%w: power it on, or give the --config that has powerOn", err)
	}
	if err := switchPower(ctx, "powerOn", r.settings.PowerOn, node); err != nil {
		return "", hopeless{err}
	}
	r.begun[entry] = time.Now()
	return "", errSilent
}
