package standin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/shakedown/shakedown/internal/openstack/keystone"
)

const cinderNewest = 70

func (s *Server) cinder() service {
	v3 := version{ID: "v3.0", Status: "CURRENT", Links: []link{{s.URL + cinderPath + "/v3/", "self"}}, Oldest: "3.0", Current: fmt.Sprint("3.", cinderNewest)}
	return service{keystone.Cinder, cinderPath, func(c *call) reply {
		_, known := c.microversion("volume", 3, 0, cinderNewest)
		switch {
		case c.is(http.MethodGet):
			return wrap(http.StatusMultipleChoices, "versions", []version{v3})
		case c.user == "":
			return s.unauthorized(c)
		case len(c.path) == 0 || c.path[0] != "v3":
			return cinderError(http.StatusNotFound, "The resource could not be found.")
		case !known && strings.HasPrefix(c.Header.Get("OpenStack-API-Version"), "volume "):
			return cinderError(http.StatusNotAcceptable, "Version %s is not supported by the API. Minimum is %s and maximum is %s.",
				strings.TrimPrefix(c.Header.Get("OpenStack-API-Version"), "volume "), v3.Oldest, v3.Current)
		case c.is(http.MethodGet, "v3"):
			return wrap(http.StatusOK, "versions", []version{v3})
		}
		c.path = c.path[1:]
		if len(c.path) > 0 && c.path[0] == s.projectID {
			c.path = c.path[1:]
		}
		return s.routeCinder(c)
	}}
}

func (s *Server) routeCinder(c *call) reply {
	switch {
	case c.is(http.MethodGet, "os-availability-zone"):
		type zoneView struct {
			Name  string          `json:"zoneName"`
			State map[string]bool `json:"zoneState"`
		}
		var all []zoneView
		for _, zone := range zones {
			all = append(all, zoneView{zone, map[string]bool{"available": true}})
		}
		return wrap(http.StatusOK, "availabilityZoneInfo", all)
	case c.is(http.MethodGet, "volumes"), c.is(http.MethodGet, "volumes", "detail"):
		return s.listVolumes(c)
	case c.is(http.MethodPost, "volumes"):
		var request struct{ Volume *volumeRequest }
		if json.Unmarshal(c.body, &request) != nil || request.Volume == nil {
			return cinderError(http.StatusBadRequest, "Malformed request body.")
		}
		made, refusal := s.createVolume(*request.Volume, c.user)
		if made == nil {
			return refusal
		}
		return wrap(http.StatusAccepted, "volume", made)
	case c.is(http.MethodGet, "volumes", "*"), c.is(http.MethodDelete, "volumes", "*"):
		found := s.findVolume(c.path[1])
		if found == nil {
			return cinderError(http.StatusNotFound, "Volume %s could not be found.", c.path[1])
		}
		if c.Method == http.MethodDelete {
			return s.deleteVolume(found)
		}
		return wrap(http.StatusOK, "volume", found)
	default:
		return cinderError(http.StatusNotFound, "The resource could not be found.")
	}
}

// listVolumes has the newest first.
func (s *Server) listVolumes(c *call) reply {
	name := c.URL.Query().Get("name")
	matching := []*volume{}
	for _, each := range slices.Backward(s.volumes) {
		if name == "" || each.Name == name {
			matching = append(matching, each)
		}
	}
	page, next, err := paginate(c, matching, s.options.PageSize, func(v *volume) string { return v.ID })
	switch {
	case errors.Is(err, errUnknownMarker):
		return cinderError(http.StatusNotFound, "Volume %s could not be found.", c.URL.Query().Get("marker"))
	case err != nil:
		return cinderError(http.StatusBadRequest, "limit param must be an integer")
	}
	listing := struct {
		Volumes []*volume `json:"volumes"`
		Links   []link    `json:"volumes_links,omitempty"`
	}{Volumes: page}
	if next != "" {
		listing.Links = []link{{s.URL + c.URL.Path + "?" + next, "next"}}
	}
	return answer(http.StatusOK, listing)
}

var cinderFaults = map[int]string{
	http.StatusBadRequest:            "badRequest",
	http.StatusNotFound:              "itemNotFound",
	http.StatusRequestEntityTooLarge: "overLimit",
}

func cinderError(status int, format string, args ...any) reply {
	fault := struct {
		Code       int    `json:"code"`
		Message    string `json:"message"`
		RetryAfter string `json:"retryAfter,omitempty"`
	}{Code: status, Message: fmt.Sprintf(format, args...)}
	if status == http.StatusRequestEntityTooLarge {
		fault.RetryAfter = "0"
	}
	return wrap(status, cmp.Or(cinderFaults[status], "computeFault"), fault)
}
