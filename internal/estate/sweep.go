package estate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/shakedown/shakedown/internal/cinder"
	"github.com/shakedown/shakedown/internal/keystone"
)

const (
	poll          = 100 * time.Millisecond
	askAgainAfter = 5 * time.Second
)

// Sweep deletes the capsules and volumes that carry the cluster's id, and nothing else. It returns once
// they are gone. It gives up, and names what is left, when OpenStack stops answering or making progress.
func (e *Estate) Sweep(ctx context.Context, cluster string) error {
	s := sweep{Estate: e, cluster: cluster, asked: map[string]time.Time{}}
	var (
		left     []string
		answered = time.Now()
		deadline = answered.Add(e.Operation + keystone.ContactLimit)
	)
	for {
		found, err := s.pass(ctx)
		if err == nil && len(found) == 0 {
			return nil
		}
		if len(found) > 0 {
			left, answered = found, time.Now()
		}
		if time.Now().Before(deadline) && time.Since(answered) < keystone.ContactLimit {
			select {
			case <-time.After(poll):
				continue
			case <-ctx.Done():
			}
		}
		what := cmp.Or(strings.Join(left, ", "), "any capsule or volume")
		return errors.Join(fmt.Errorf("in %s, %s with shakedown.test/cluster=%s", e.Session.Credentials, what, cluster), err)
	}
}

type sweep struct {
	*Estate
	cluster string
	asked   map[string]time.Time
}

// pass returns what it found. A volume is deleted in the first pass that finds it detached.
func (s sweep) pass(ctx context.Context) (found []string, err error) {
	remove := func(kind, id string, ready bool, request func(context.Context, string) error) {
		found = append(found, kind+" "+id)
		if ready && time.Since(s.asked[id]) > askAgainAfter {
			s.asked[id] = time.Now()
			err = errors.Join(err, request(ctx, id))
		}
	}
	capsules, capsulesErr := s.Zun.List(ctx, s.cluster)
	for _, capsule := range capsules {
		remove("capsule", capsule.UUID, true, s.Zun.Delete)
	}
	volumes, volumesErr := s.Cinder.List(ctx, s.cluster, "")
	for _, volume := range volumes {
		remove("volume", volume.ID, volume.Status == cinder.Available || volume.Status == cinder.Error, s.Cinder.Delete)
	}
	return found, errors.Join(capsulesErr, volumesErr, err)
}
