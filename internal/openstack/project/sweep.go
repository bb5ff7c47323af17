package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/shakedown/shakedown/internal/openstack/cinder"
	"github.com/shakedown/shakedown/internal/openstack/keystone"
	"github.com/shakedown/shakedown/internal/openstack/zun"
)

const askAgainAfter = 5 * time.Second

// Sweep deletes the capsules and volumes that carry the cluster's id, and nothing else. It returns once
// they are gone. It gives up, and names what is left, when OpenStack stops answering or takes too long.
func (e *Project) Sweep(ctx context.Context, cluster string) error {
	var (
		s        = sweep{e, cluster, zun.Deletions{AgainAfter: askAgainAfter, AttachLimit: e.Operation}}
		left     []string
		answered = time.Now()
		deadline = answered.Add(2*e.Operation + keystone.ContactLimit) // a capsule may have to come before it can go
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
			case <-time.After(e.Poll):
				continue
			case <-ctx.Done():
			}
		}
		what := cmp.Or(strings.Join(left, ", "), "any capsule or volume")
		return errors.Join(fmt.Errorf("in %s, %s with shakedown.test/cluster=%s", e.Session.Credentials, what, cluster), err)
	}
}

type sweep struct {
	*Project
	cluster   string
	deletions zun.Deletions
}

// pass returns what it found. Volumes wait for the capsules to go, since one may be about to attach them.
func (s *sweep) pass(ctx context.Context) (found []string, err error) {
	capsules, capsulesErr := s.Zun.List(ctx, s.cluster)
	for _, capsule := range capsules {
		found = append(found, "capsule "+capsule.UUID)
	}
	for _, capsule := range s.deletions.Due(capsules) {
		err = errors.Join(err, s.Zun.Delete(ctx, capsule.UUID))
	}
	volumes, volumesErr := s.Cinder.List(ctx, s.cluster, "")
	for _, volume := range volumes {
		found = append(found, "volume "+volume.ID)
		if len(capsules) == 0 && (volume.Status == cinder.Available || volume.Status == cinder.Error) {
			err = errors.Join(err, s.Cinder.Delete(ctx, volume.ID))
		}
	}
	return found, errors.Join(capsulesErr, volumesErr, err)
}
