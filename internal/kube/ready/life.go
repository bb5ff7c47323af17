package ready

import (
	"context"
)

// FirstToEnd waits for either context to end, and returns its cause.
func FirstToEnd(one, other context.Context) error {
	select {
	case <-one.Done():
		return context.Cause(one)
	case <-other.Done():
		return context.Cause(other)
	}
}

// While returns a context that also ends with life, and for the same cause.
func While(ctx, life context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	unhook := context.AfterFunc(life, func() { cancel(context.Cause(life)) })
	return ctx, func(cause error) {
		unhook()
		cancel(cause)
	}
}
