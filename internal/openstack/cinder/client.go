// Package cinder is a client for the volumes of OpenStack Cinder that belong to one cluster.
package cinder

import (
	"context"
	"slices"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/availabilityzones"
	"github.com/gophercloud/gophercloud/v2/openstack/blockstorage/v3/volumes"
	"github.com/gophercloud/gophercloud/v2/pagination"

	"github.com/shakedown/shakedown/internal/openstack/keystone"
)

// clusterKey is in the metadata of each volume that we make.
const clusterKey = "shakedown.test/cluster"

// The statuses of a volume that we act on.
const (
	Creating  = "creating"
	Available = "available"
	Deleting  = "deleting"
	Error     = "error"
)

// A Volume is as gophercloud has it.
type Volume = volumes.Volume

// A Request describes a volume to create. An empty zone or type leaves the choice to Cinder.
type Request struct {
	Cluster, Name, Zone, Type string
	Gibibytes                 int
}

// A Client talks to one project's Cinder.
type Client struct{ service *gophercloud.ServiceClient }

// NewClient finds Cinder in the session's catalog.
func NewClient(ctx context.Context, session *keystone.Session) (*Client, error) {
	service, err := session.Service(ctx, keystone.Cinder)
	if err != nil {
		return nil, err
	}
	return &Client{service}, nil
}

// Endpoint is Cinder's address, with a closing slash.
func (c *Client) Endpoint() string { return c.service.Endpoint }

// Create asks for a volume. After an error, the volume may exist all the same.
func (c *Client) Create(ctx context.Context, request Request) (Volume, error) {
	volume, err := volumes.Create(ctx, c.service, volumes.CreateOpts{
		Name: request.Name, Size: request.Gibibytes, AvailabilityZone: request.Zone, VolumeType: request.Type,
		Metadata: map[string]string{clusterKey: request.Cluster},
	}, nil).Extract()
	return *volume, keystone.Explain(keystone.Cinder, err)
}

// Delete asks for a volume's removal, which takes a while. One that is gone already is no error.
func (c *Client) Delete(ctx context.Context, id string) error {
	return keystone.IgnoreNotFound(keystone.Explain(keystone.Cinder, volumes.Delete(ctx, c.service, id, nil).ExtractErr()))
}

// List returns a cluster's volumes with that name, or for "" all of them.
func (c *Client) List(ctx context.Context, cluster, name string) ([]Volume, error) {
	return keystone.AllPages(func(marker string) (found []Volume, next string, err error) {
		err = volumes.List(c.service, volumes.ListOpts{Name: name, Marker: marker}).EachPage(ctx, func(_ context.Context, page pagination.Page) (bool, error) {
			var err error
			found, err = volumes.ExtractVolumes(page)
			if link, _ := page.NextPageURL(); link != "" && len(found) > 0 {
				next = found[len(found)-1].ID
			}
			return false, err
		})
		found = slices.DeleteFunc(found, func(volume Volume) bool { return cluster == "" || volume.Metadata[clusterKey] != cluster })
		return found, next, keystone.Explain(keystone.Cinder, err)
	})
}

// Zones returns the availability zones that are up, sorted.
func (c *Client) Zones(ctx context.Context) ([]string, error) {
	page, err := availabilityzones.List(c.service).AllPages(ctx)
	if err != nil {
		return nil, keystone.Explain(keystone.Cinder, err)
	}
	all, err := availabilityzones.ExtractAvailabilityZones(page)
	var zones []string
	for _, zone := range all {
		if zone.ZoneState.Available {
			zones = append(zones, zone.ZoneName)
		}
	}
	slices.Sort(zones)
	return zones, keystone.Explain(keystone.Cinder, err)
}
