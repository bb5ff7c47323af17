package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/shakedown/shakedown/internal/openstack/zun"
)

// A capsuleViewer shows capsules as one caller gets to see them.
type capsuleViewer struct {
	server        *Server
	admin, legacy bool
}

type capsuleView struct {
	UUID           string                   `json:"uuid"`
	UserID         string                   `json:"user_id"`
	ProjectID      string                   `json:"project_id"`
	Status         string                   `json:"status"`
	StatusReason   *string                  `json:"status_reason"`
	CPU            float64                  `json:"cpu"`
	Memory         string                   `json:"memory"`
	Annotations    map[string]string        `json:"annotations"`
	Addresses      map[string][]addressView `json:"addresses"`
	Containers     []containerView          `json:"containers"`
	InitContainers []containerView          `json:"init_containers"`
	Links          []link                   `json:"links"`
	CreatedAt      string                   `json:"created_at"`
	UpdatedAt      string                   `json:"updated_at"`
	Host           string                   `json:"host,omitempty"`
	// RestartPolicy is a name in the legacy form, and an object since.
	RestartPolicy json.RawMessage `json:"restart_policy"`
	*modernNames
	*legacyNames
}

type modernNames struct {
	Name   *string           `json:"name"`
	Labels map[string]string `json:"labels"`
}

type legacyNames struct {
	Name   *string           `json:"meta_name"`
	Labels map[string]string `json:"meta_labels"`
}

type addressView struct {
	Addr             string `json:"addr"`
	Version          int    `json:"version"`
	Port             string `json:"port"`
	SubnetID         string `json:"subnet_id"`
	PreserveOnDelete bool   `json:"preserve_on_delete"`
}

type containerView struct {
	UUID          string            `json:"uuid"`
	Name          string            `json:"name"`
	Image         string            `json:"image"`
	Status        string            `json:"status"`
	Command       []string          `json:"command"`
	Environment   map[string]string `json:"environment"`
	WorkDir       *string           `json:"workdir"`
	Ports         []uint            `json:"ports"`
	CPU           *float64          `json:"cpu"`
	Memory        *string           `json:"memory"`
	RestartPolicy restartPolicy     `json:"restart_policy"`
	Interactive   bool              `json:"interactive"`
	TTY           bool              `json:"tty"`
}

type restartPolicy struct{ Name, MaximumRetryCount string }

func (v capsuleViewer) view(c *capsule) capsuleView {
	metadata, created := c.template.Metadata, c.created.Format(time.DateTime)
	policy := restartPolicy{restartPolicies[c.template.Spec.RestartPolicy], "0"}
	view := capsuleView{
		UUID: c.uuid, UserID: userID(c.user), ProjectID: v.server.projectID, Status: c.status, StatusReason: orNull(c.reason),
		CPU: c.cores, Memory: fmt.Sprint(c.mebibytes), Annotations: metadata.Annotations, CreatedAt: created, UpdatedAt: created,
		Addresses: map[string][]addressView{}, InitContainers: []containerView{},
		Links: []link{{v.server.URL + "/v1/capsules/" + c.uuid, "self"}, {v.server.URL + "/capsules/" + c.uuid, "bookmark"}},
	}
	if v.legacy {
		view.legacyNames, view.RestartPolicy = &legacyNames{orNull(metadata.Name), metadata.Labels}, answer(0, policy.Name).body
	} else {
		view.modernNames, view.RestartPolicy = &modernNames{orNull(metadata.Name), metadata.Labels}, answer(0, policy).body
	}
	if c.address.IsValid() {
		view.Addresses[v.server.networkID] = []addressView{{Addr: c.address.String(), Version: 4, Port: c.uuid, SubnetID: v.server.subnetID}}
		if v.admin {
			view.Host = c.host
		}
	}
	for _, container := range c.containers {
		if container.init {
			// Zun's slip: the init containers' policy sticks to those after them.
			if policy.Name == "always" {
				policy = restartPolicy{"on-failure", "10"}
			}
			view.InitContainers = append(view.InitContainers, container.view(c, policy))
		} else {
			view.Containers = append(view.Containers, container.view(c, policy))
		}
	}
	return view
}

func (c container) view(parent *capsule, policy restartPolicy) containerView {
	cores, _ := c.size()
	view := containerView{
		UUID: c.uuid, Name: fmt.Sprintf("capsule-%s-%.6s", cmp.Or(parent.template.Metadata.Name, parent.uuid), c.uuid),
		Image: c.Image, Status: zun.Creating, Command: slices.Concat(c.Command, c.Args), Environment: c.Env, WorkDir: orNull(c.WorkDir),
		CPU: orNull(cores), Memory: orNull(c.Resources.Requests.Memory.String()), RestartPolicy: policy, Interactive: c.Stdin, TTY: c.TTY,
	}
	for _, port := range c.Ports {
		view.Ports = append(view.Ports, *cmp.Or(port.ContainerPort, new(uint)))
	}
	switch {
	case parent.status != zun.Running:
	case c.init:
		view.Status = zun.Stopped
	default:
		view.Status = zun.Running
	}
	return view
}

func orNull[Value comparable](value Value) *Value {
	var zero Value
	if value == zero {
		return nil
	}
	return &value
}
