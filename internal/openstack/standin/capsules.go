package standin

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/shakedown/shakedown/internal/openstack/cinder"
	"github.com/shakedown/shakedown/internal/openstack/zun"
)

// Each zone has this many hosts, each of this size.
const (
	hostsInZone   = 2
	hostCores     = 64
	hostMebibytes = 256 << 10
)

type capsule struct {
	uuid, user     string
	template       *template
	status, reason string
	host           string
	address        netip.Addr
	cores          float64
	mebibytes      int64
	created        time.Time
	// containers has the init containers first.
	containers []container
	mounts     []mount
}

type container struct {
	containerSpec
	uuid string
	init bool
}

type mount struct {
	volume     *volume
	container  string
	autoRemove bool
}

// createCapsule returns the new capsule, or else the refusal. One that finds no host is made all the same.
func (s *Server) createCapsule(c *call) (*capsule, reply) {
	parsed, err := parseTemplate(c.body)
	switch {
	case errors.Is(err, errUnexplained):
		return nil, zunServerError()
	case err != nil:
		return nil, zunError(http.StatusBadRequest, "schema-validation-error", "%v", err)
	}
	made := newCapsule(parsed, c.user)
	for _, wanted := range parsed.Spec.Volumes {
		if refusal := s.claimVolume(made, wanted); refusal.status != 0 {
			return nil, refusal
		}
	}
	s.capsules = append(s.capsules, made)
	made.host = s.findHost(made)
	if made.host == "" {
		made.status, made.reason = zun.Error, "There are not enough hosts available."
	} else {
		s.later(func() { s.startCapsule(made) })
	}
	return made, reply{}
}

func newCapsule(parsed *template, user string) *capsule {
	made := &capsule{uuid: uuid.NewString(), user: user, template: parsed, status: zun.Creating, created: time.Now().UTC()}
	for _, spec := range parsed.Spec.InitContainers {
		made.containers = append(made.containers, container{spec, uuid.NewString(), true})
	}
	for _, spec := range parsed.Spec.Containers {
		made.containers = append(made.containers, container{spec.part, uuid.NewString(), false})
	}
	// Backwards, so that the sum of the main containers is there to compare each init container with.
	for _, container := range slices.Backward(made.containers) {
		if cores, mebibytes := container.size(); container.init {
			made.cores, made.mebibytes = max(made.cores, cores), max(made.mebibytes, mebibytes)
		} else {
			made.cores, made.mebibytes = made.cores+cores, made.mebibytes+mebibytes
		}
	}
	return made
}

func (c container) size() (cores float64, mebibytes int64) {
	cores, _ = c.Resources.Requests.CPU.Float64()
	mebibytes, _ = c.Resources.Requests.Memory.Int64()
	return cores, mebibytes
}

// claimVolume never compares the volume's zone with the capsule's, and nor does Zun.
func (s *Server) claimVolume(made *capsule, wanted volumeSpec) (refusal reply) {
	var users []string
	for _, container := range made.containers {
		for _, mounted := range container.VolumeMounts {
			if mounted.Name == wanted.Name {
				users = append(users, container.uuid)
			}
		}
	}
	if len(users) == 0 {
		return zunError(http.StatusBadRequest, "invalid", "volume mount parameters is invalid.")
	}
	id := wanted.Cinder.VolumeID
	found := s.findVolume(id)
	switch {
	case id == "":
		found, _ = s.createVolume(volumeRequest{Size: wanted.Cinder.Size}, made.user)
		if found == nil {
			return zunServerError()
		}
	case found == nil:
		return zunError(http.StatusNotFound, "volume-not-found", "Volume %s could not be found.", id)
	case len(found.Attachments) > 0:
		return zunError(http.StatusBadRequest, "volume-in-use", "Volume %s is still in use.", id)
	}
	made.mounts = append(made.mounts, mount{found, users[0], id == "" && wanted.Cinder.AutoRemove})
	return reply{}
}

// findHost takes the first host that fits. Zun's scheduler has filters, but nothing that spreads.
func (s *Server) findHost(wanted *capsule) string {
	for _, zone := range zones {
		if cmp.Or(wanted.template.AvailabilityZone, zone) != zone {
			continue
		}
		for i := range hostsInZone {
			host, cores, mebibytes := fmt.Sprintf("compute-%d.%s", i+1, zone), wanted.cores, wanted.mebibytes
			for _, other := range s.capsules {
				if other.host == host {
					cores, mebibytes = cores+other.cores, mebibytes+other.mebibytes
				}
			}
			if cores <= hostCores && mebibytes <= hostMebibytes {
				return host
			}
		}
	}
	return ""
}

// startCapsule attaches the volumes even of a capsule that has been deleted meanwhile, as Zun does.
func (s *Server) startCapsule(c *capsule) {
	for _, mount := range c.mounts {
		if mount.volume.Status == cinder.Creating {
			s.later(func() { s.startCapsule(c) })
			return
		}
		if mount.volume.Status != cinder.Available {
			c.status, c.reason = zun.Error, fmt.Sprintf("Volume %s is %s.", mount.volume.ID, mount.volume.Status)
			return
		}
	}
	for _, mount := range c.mounts {
		mount.volume.attach(mount.container, c.host)
	}
	s.lastAddress = s.lastAddress.Next()
	c.status, c.address = zun.Running, s.lastAddress
}

// deleteCapsule leaves the status of a capsule on a host as it is, until the capsule is gone.
func (s *Server) deleteCapsule(c *capsule) reply {
	remove := func() {
		s.capsules = slices.DeleteFunc(s.capsules, func(other *capsule) bool { return other == c })
		for _, mount := range c.mounts {
			mount.volume.detach(mount.container)
			if mount.autoRemove {
				s.deleteVolume(mount.volume)
			}
		}
	}
	// Zun records the host only once the volumes are attached.
	if c.host == "" || c.status == zun.Creating && len(c.mounts) > 0 {
		remove()
	} else {
		s.later(remove)
	}
	return reply{status: http.StatusNoContent}
}
