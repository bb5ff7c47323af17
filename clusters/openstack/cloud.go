// Package openstack joins virtual nodes backed by Zun, and volumes from Cinder, to a cluster that we started.
// The cloud is a real one, or a built-in stand-in that runs no containers.
package openstack

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/internal/openstack/keystone"
	"github.com/shakedown/shakedown/internal/openstack/project"
	"github.com/shakedown/shakedown/internal/openstack/standin"
	"github.com/shakedown/shakedown/internal/openstack/virtualkubelet"
	"github.com/shakedown/shakedown/reports"
)

// A Cloud is one OpenStack project.
type Cloud struct {
	project *project.Project
	builtIn *standin.Server
}

// Connect reaches the cloud of that name in clouds.yaml. With no name it starts the stand-in, and reads no credentials.
// operation is how long a capsule or volume may take to come or go there, or 0 for the usual time.
func Connect(ctx context.Context, name string, operation time.Duration) (*Cloud, error) {
	var (
		c           Cloud
		credentials keystone.Credentials
		err         error
	)
	if name != "" {
		credentials, err = keystone.Load(name)
	} else if c.builtIn, err = standin.Start(ctx, standin.Options{}); err == nil {
		credentials = c.builtIn.Credentials(standin.Admin)
	}
	if err == nil {
		c.project, err = project.Open(ctx, credentials, operation)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return &c, nil
}

// Close stops the stand-in, if it is ours.
func (c *Cloud) Close() error {
	if c.builtIn == nil {
		return nil
	}
	return c.builtIn.Close()
}

// Extend adds to a cluster's description what this cloud brings: capabilities, and timing.
func (c *Cloud) Extend(info clusters.Info) clusters.Info {
	info.Capabilities = append(slices.Clone(info.Capabilities), clusters.OpenStack)
	if c.project.Session.Admin {
		info.Capabilities = append(info.Capabilities, clusters.OpenStackAdmin)
	}
	if len(c.Zones()) >= 2 {
		info.Capabilities = append(info.Capabilities, clusters.TwoZones)
	}
	// An instance reads Zun as often as it sends a heartbeat, so that a timing profile scales both.
	sync := min(info.Timing.LeaseRenewal.Seconds, reports.SecondsOf(virtualkubelet.DefaultSyncPeriod))
	info.Timing.ProviderSync = reports.Setting{Seconds: sync, Source: reports.Read}
	info.Timing.OpenStackTimeout = reports.Setting{Seconds: reports.SecondsOf(c.project.Timeout), Source: reports.Read}
	info.Timing.OpenStackOperation = reports.Setting{Seconds: reports.SecondsOf(c.project.Operation), Source: reports.Assumed}
	return info
}

// Zones returns those that both Zun and Cinder have, sorted.
func (c *Cloud) Zones() []string {
	return slices.DeleteFunc(slices.Clone(c.project.ZunZones), func(zone string) bool { return !slices.Contains(c.project.CinderZones, zone) })
}

// VolumeZone returns a zone of Cinder's: "nova", if it has that one.
func (c *Cloud) VolumeZone() string {
	if slices.Contains(c.project.CinderZones, "nova") {
		return "nova"
	}
	return c.project.CinderZones[0]
}
