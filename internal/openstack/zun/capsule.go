// Package zun is a client for the capsules of OpenStack Zun, and says which pod each belongs to.
package zun

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// The statuses of a capsule or container that we act on. Zun has more.
const (
	Creating = "Creating"
	Running  = "Running"
	Stopped  = "Stopped"
	Deleted  = "Deleted"
	Dead     = "Dead"
	Error    = "Error"
)

// A Capsule is Zun's pod. gophercloud's type for it lacks init containers.
type Capsule struct {
	UUID   string `json:"uuid"`
	Name   string `json:"name"`
	Status string `json:"status"`
	Reason string `json:"status_reason"`
	// Host is shown to admins only.
	Host           string               `json:"host"`
	Owner          Owner                `json:"labels"`
	Addresses      map[string][]Address `json:"addresses"`
	Containers     []Container          `json:"containers"`
	InitContainers []Container          `json:"init_containers"`
}

// An Owner is the pod that a capsule was made for, stored as the capsule's labels.
// Names are not unique in Zun, so nothing is ever found by name.
type Owner struct {
	Cluster   string    `json:"shakedown.test/cluster"`
	Node      string    `json:"shakedown.test/node"`
	Namespace string    `json:"shakedown.test/namespace"`
	Pod       string    `json:"shakedown.test/pod"`
	UID       types.UID `json:"shakedown.test/pod-uid"`
	// Volumes has the Cinder ids, with commas between. Zun itself does not show them.
	Volumes string `json:"shakedown.test/volumes,omitempty"`
}

// An Address is one of a capsule's, on one network.
type Address struct {
	IP      string `json:"addr"`
	Version int    `json:"version"`
}

// MarkerVariable identifies a container in its own environment, since Zun replaces its name.
const MarkerVariable = "SHAKEDOWN_CONTAINER"

// A Container is part of a capsule.
type Container struct {
	UUID   string `json:"uuid"`
	Status string `json:"status"`
	Image  string `json:"image"`
	// Environment leaves all but the marker unread: the rest may be secret.
	Environment struct {
		Marker string `json:"SHAKEDOWN_CONTAINER"`
	} `json:"environment"`
}

// Broken reports whether Zun has given up on the capsule.
func (c *Capsule) Broken() bool { return c.Status == Error || c.Status == Dead || c.Status == Deleted }

// IPs returns at most one address of each family, IPv4 first.
func (c *Capsule) IPs() []string {
	var all []Address
	for _, network := range slices.Sorted(maps.Keys(c.Addresses)) {
		all = append(all, c.Addresses[network]...)
	}
	var ips []string
	for _, version := range []int{4, 6} {
		if i := slices.IndexFunc(all, func(address Address) bool { return address.Version == version }); i >= 0 {
			ips = append(ips, all[i].IP)
		}
	}
	return ips
}
