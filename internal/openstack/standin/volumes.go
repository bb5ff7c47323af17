package standin

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/shakedown/shakedown/internal/openstack/cinder"
)

const (
	volumeInUse = "in-use"
	cinderTime  = "2006-01-02T15:04:05.000000"
)

type volumeRequest struct {
	Name     string            `json:"name"`
	Size     int               `json:"size"`
	Zone     string            `json:"availability_zone"`
	Type     string            `json:"volume_type"`
	Metadata map[string]string `json:"metadata"`
}

type volume struct {
	volumeRequest
	ID          string       `json:"id"`
	Status      string       `json:"status"`
	Attachments []attachment `json:"attachments"`
	UserID      string       `json:"user_id"`
	CreatedAt   string       `json:"created_at"`
	Bootable    string       `json:"bootable"`
	Encrypted   bool         `json:"encrypted"`
	Multiattach bool         `json:"multiattach"`
}

type attachment struct {
	ID           string `json:"id"`
	AttachmentID string `json:"attachment_id"`
	VolumeID     string `json:"volume_id"`
	ServerID     string `json:"server_id"`
	HostName     string `json:"host_name"`
	AttachedAt   string `json:"attached_at"`
}

// createVolume returns the new volume, or else the refusal.
func (s *Server) createVolume(request volumeRequest, user string) (*volume, reply) {
	const defaultType = "__DEFAULT__"
	request.Zone, request.Type = cmp.Or(request.Zone, zones[0]), cmp.Or(request.Type, defaultType)
	switch {
	case request.Size < 1:
		return nil, cinderError(http.StatusBadRequest,
			"Invalid input for field/attribute size. Value: %[1]d. %[1]d is less than the minimum of 1", request.Size)
	case request.Type != defaultType:
		return nil, cinderError(http.StatusNotFound, "Volume type with name %s could not be found.", request.Type)
	case !slices.Contains(zones, request.Zone):
		return nil, cinderError(http.StatusBadRequest, "Availability zone '%s' is invalid.", request.Zone)
	case len(s.volumes) >= s.options.VolumeQuota:
		return nil, cinderError(http.StatusRequestEntityTooLarge,
			"VolumeLimitExceeded: Maximum number of volumes allowed (%d) exceeded for quota 'volumes'.", s.options.VolumeQuota)
	}
	if request.Metadata == nil {
		request.Metadata = map[string]string{}
	}
	made := &volume{
		volumeRequest: request, ID: uuid.NewString(), Status: cinder.Creating, Attachments: []attachment{},
		UserID: userID(user), CreatedAt: time.Now().UTC().Format(cinderTime), Bootable: "false",
	}
	s.volumes = append(s.volumes, made)
	s.later(func() { made.Status = cinder.Available })
	return made, reply{}
}

func (s *Server) findVolume(id string) *volume {
	if i := slices.IndexFunc(s.volumes, func(v *volume) bool { return v.ID == id }); i >= 0 {
		return s.volumes[i]
	}
	return nil
}

func (s *Server) deleteVolume(v *volume) reply {
	if v.Status != cinder.Available {
		return cinderError(http.StatusBadRequest, "Invalid volume: Volume status must be available or error, and it must not be attached.")
	}
	v.Status = cinder.Deleting
	s.later(func() { s.volumes = slices.DeleteFunc(s.volumes, func(other *volume) bool { return other == v }) })
	return reply{status: http.StatusAccepted}
}

// attach records the container, not its capsule, as the server.
func (v *volume) attach(container, host string) {
	v.Status = volumeInUse
	v.Attachments = []attachment{{v.ID, uuid.NewString(), v.ID, container, host, time.Now().UTC().Format(cinderTime)}}
}

func (v *volume) detach(container string) {
	if len(v.Attachments) > 0 && v.Attachments[0].ServerID == container {
		v.Status, v.Attachments = cinder.Available, []attachment{}
	}
}
