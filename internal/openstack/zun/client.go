package zun

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/container/v1/capsules"

	"github.com/shakedown/shakedown/internal/openstack/keystone"
)

// microversion is the first in which capsules have their present form.
const microversion = "1.32"

// A Client talks to one project's Zun.
type Client struct{ service *gophercloud.ServiceClient }

// NewClient finds Zun in the session's catalog.
func NewClient(ctx context.Context, session *keystone.Session) (*Client, error) {
	service, err := session.Service(ctx, keystone.Zun)
	if err != nil {
		return nil, err
	}
	service.Microversion = microversion
	return &Client{service}, nil
}

// Endpoint is Zun's address, with a closing slash.
func (c *Client) Endpoint() string { return c.service.Endpoint }

// Create asks for a capsule. After an error, the capsule may exist all the same.
func (c *Client) Create(ctx context.Context, template Template) (Capsule, error) {
	template.Kind = "capsule"
	var capsule Capsule
	request := struct {
		Template Template `json:"template"`
	}{template}
	_, err := c.service.Post(ctx, c.service.ServiceURL("capsules"), request, &capsule, nil) //nolint:bodyclose // gophercloud closes it
	return capsule, keystone.Explain(keystone.Zun, err)
}

// Delete asks for a capsule's removal, which takes a while. One that is gone already is no error.
func (c *Client) Delete(ctx context.Context, uuid string) error {
	return keystone.IgnoreNotFound(keystone.Explain(keystone.Zun, capsules.Delete(ctx, c.service, uuid).ExtractErr()))
}

// List returns a cluster's capsules, oldest first. Zun cannot filter, so it reads all of the project's.
func (c *Client) List(ctx context.Context, cluster string) ([]Capsule, error) {
	return keystone.AllPages(func(marker string) ([]Capsule, string, error) {
		var page struct {
			Capsules *[]Capsule
			Next     string
		}
		query, _ := capsules.ListOpts{Marker: marker}.ToCapsuleListQuery()
		if err := c.get(ctx, "capsules"+query, &page); err != nil {
			return nil, "", err
		}
		// Taken for an empty list, such an answer would fail every pod.
		if page.Capsules == nil {
			return nil, "", fmt.Errorf("%s answered with no list of capsules", keystone.Zun)
		}
		found, next := *page.Capsules, ""
		if page.Next != "" && len(found) > 0 {
			next = found[len(found)-1].UUID
		}
		return slices.DeleteFunc(found, func(capsule Capsule) bool { return cluster == "" || capsule.Owner.Cluster != cluster }), next, nil
	})
}

// Zones returns the availability zones, sorted.
func (c *Client) Zones(ctx context.Context) ([]string, error) {
	var answer struct {
		Zones []struct {
			Name string `json:"availability_zone"`
		} `json:"availability_zones"`
	}
	err := c.get(ctx, "availability_zones", &answer)
	var zones []string
	for _, zone := range answer.Zones {
		zones = append(zones, zone.Name)
	}
	slices.Sort(zones)
	return zones, err
}

func (c *Client) get(ctx context.Context, path string, answer any) error {
	_, err := c.service.Get(ctx, c.service.ServiceURL(path), answer, nil) //nolint:bodyclose // gophercloud closes it
	return keystone.Explain(keystone.Zun, err)
}

// VolumeInUse reports whether a create was refused because another capsule or server still has the volume.
func VolumeInUse(err error) bool {
	return keystone.Status(err) == http.StatusBadRequest && strings.Contains(err.Error(), "is still in use")
}
