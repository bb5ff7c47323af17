package fault

import (
	"context"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/internal/journal"
	"github.com/shakedown/shakedown/internal/openstack/faultproxy"
	"github.com/shakedown/shakedown/internal/openstack/keystone"
)

// These are made in a proxy in front of OpenStack, and need clusters.OpenStack.
// One that no call meets has had no effect.

// ZunFails has every call to Zun answered with 503.
func ZunFails() Fault { return disrupt(keystone.Zun, faultproxy.ZunFails) }

// ZunHangs has every call to Zun go unanswered, until its caller gives up. It overrides ZunFails.
func ZunHangs() Fault { return disrupt(keystone.Zun, faultproxy.ZunHangs) }

// ZunLosesReplies lets Zun create each capsule, and breaks the connection before the caller hears of it.
func ZunLosesReplies() Fault { return disrupt(keystone.Zun, faultproxy.ZunLosesReplies) }

// ZunFindsNoHost sends each new capsule to a zone that does not exist.
func ZunFindsNoHost() Fault { return disrupt(keystone.Zun, faultproxy.ZunFindsNoHost) }

// CinderFails has every call to Cinder answered with 503.
func CinderFails() Fault { return disrupt(keystone.Cinder, faultproxy.CinderFails) }

// TokensExpire has every token issued so far refused with 401.
func TokensExpire() Fault { return disrupt(keystone.Keystone, faultproxy.TokensExpire) }

func disrupt(service string, disruption faultproxy.Disruption) Fault {
	return Fault{name: string(disruption), needs: needs(clusters.OpenStack), findTargets: at(journal.Change{Service: service}),
		inject: func(ctx context.Context, i *Injector, name string, targets []journal.Change) error {
			cloud, err := clusterAs[clusters.Disrupter](i, clusters.OpenStack)
			if err == nil {
				_, err = i.journal.Write(ctx, name, targets...)
			}
			if err == nil {
				cloud.Disrupt(name, true)
			}
			return err
		}}
}

func (i *Injector) endDisruption(name string) error {
	cloud, err := clusterAs[clusters.Disrupter](i, clusters.OpenStack)
	if err == nil {
		cloud.Disrupt(name, false)
	}
	return err
}
