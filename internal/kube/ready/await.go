package ready

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const poll = 25 * time.Millisecond

// Await polls until check succeeds. Past the limit, it returns check's last complaint.
func Await(ctx context.Context, limit time.Duration, what string, check func(context.Context) error) error {
	return AwaitEvery(ctx, poll, limit, what, check)
}

// AwaitEvery is Await at another pace.
func AwaitEvery(ctx context.Context, interval, limit time.Duration, what string, check func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, interval, limit, true, func(ctx context.Context) (bool, error) {
		complaint := check(ctx)
		if ctx.Err() == nil || last == nil {
			last = complaint
		}
		return complaint == nil, nil
	})
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return fmt.Errorf("waited %s for %s: %w", limit, what, last)
	}
}
