package openstack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// A Capsule is one of the cluster's, as Zun has it.
type Capsule struct {
	ID, Name, Status string
	// Host is empty unless we are an admin.
	Host string
	// IP is the first of its addresses.
	IP string
	// Node, Namespace and Pod are what it is labelled with.
	Node, Namespace string
	Pod             types.UID
	// Containers are the ids that volumes are attached to.
	Containers []string
}

// A Volume is one of the cluster's, as Cinder has it.
type Volume struct {
	ID, Name, Zone string
	Gibibytes      int
	// AttachedTo has the ids of containers.
	AttachedTo []string
}

// Capsules asks Zun directly, past the proxy and its faults.
func (c *Cluster) Capsules(ctx context.Context) ([]Capsule, error) {
	if err := c.pace(ctx); err != nil {
		return nil, err
	}
	found, err := c.cloud.project.Zun.List(ctx, c.id)
	capsules := make([]Capsule, len(found))
	for i, each := range found {
		capsules[i] = Capsule{
			ID: each.UUID, Name: each.Name, Status: each.Status, Host: each.Host, IP: cmp.Or(each.IPs()...),
			Node: each.Owner.Node, Namespace: each.Owner.Namespace, Pod: each.Owner.UID,
		}
		for _, container := range slices.Concat(each.InitContainers, each.Containers) {
			capsules[i].Containers = append(capsules[i].Containers, container.UUID)
		}
	}
	return capsules, err
}

// DeleteCapsule asks Zun to delete one of the cluster's capsules, bypassing its virtual kubelet.
func (c *Cluster) DeleteCapsule(ctx context.Context, id string) error {
	capsules, err := c.Capsules(ctx)
	if !slices.ContainsFunc(capsules, func(capsule Capsule) bool { return capsule.ID == id }) {
		return cmp.Or(err, fmt.Errorf("the cluster has no capsule %s", id))
	}
	return c.cloud.project.Zun.Delete(ctx, id)
}

// Volumes asks Cinder directly, past the proxy and its faults.
func (c *Cluster) Volumes(ctx context.Context) ([]Volume, error) {
	if err := c.pace(ctx); err != nil {
		return nil, err
	}
	found, err := c.cloud.project.Cinder.List(ctx, c.id, "")
	volumes := make([]Volume, len(found))
	for i, each := range found {
		volumes[i] = Volume{ID: each.ID, Name: each.Name, Zone: each.AvailabilityZone, Gibibytes: each.Size}
		for _, attachment := range each.Attachments {
			volumes[i].AttachedTo = append(volumes[i].AttachedTo, attachment.ServerID)
		}
	}
	return volumes, err
}

// pace is not the limiter's own Wait, which fails ahead of a deadline.
func (c *Cluster) pace(ctx context.Context) error {
	select {
	case <-time.After(c.listLimiter.Reserve().Delay()):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
