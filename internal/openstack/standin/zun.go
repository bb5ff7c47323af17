package standin

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/google/uuid"

	"github.com/shakedown/shakedown/internal/openstack/keystone"
)

const (
	zunNewest = 40
	// Before this microversion, capsules have other field names.
	zunModernCapsules = 32
)

func (s *Server) zun() service {
	v1 := version{ID: "v1", Status: "CURRENT", Links: []link{{s.URL + "/v1/", "self"}}, Oldest: "1.1", Newest: fmt.Sprint("1.", zunNewest)}
	return service{keystone.Zun, zunPath, func(c *call) reply {
		if c.is(http.MethodGet) {
			return answer(http.StatusOK, struct {
				Name     string    `json:"name"`
				Versions []version `json:"versions"`
				Default  version   `json:"default_version"`
			}{"OpenStack Zun API", []version{v1}, v1})
		}
		if len(c.path) > 0 && c.path[0] == "v1" {
			c.path = c.path[1:]
		}
		c.header.Set("OpenStack-API-Minimum-Version", v1.Oldest)
		c.header.Set("OpenStack-API-Maximum-Version", v1.Newest)
		minor, known := c.microversion("container", 1, 1, zunNewest)
		switch {
		case c.user == "" && len(c.path) > 0:
			return s.unauthorized(c)
		case !known:
			return zunError(http.StatusNotAcceptable, "microversion-unsupported",
				"Version %q is not supported by this service. The supported version range is: [%s, %s].",
				c.Header.Get("OpenStack-API-Version"), v1.Oldest, v1.Newest)
		case c.is(http.MethodGet):
			return answer(http.StatusOK, version{ID: v1.ID, Links: v1.Links})
		default:
			return s.routeZun(c, capsuleViewer{s, c.user == Admin, minor < zunModernCapsules})
		}
	}}
}

func (s *Server) routeZun(c *call, viewer capsuleViewer) reply {
	switch {
	case c.is(http.MethodGet, "availability_zones"):
		var all []map[string]string
		for _, zone := range zones {
			all = append(all, map[string]string{"availability_zone": zone})
		}
		return wrap(http.StatusOK, "availability_zones", all)
	case c.is(http.MethodGet, "capsules"):
		return s.listCapsules(c, viewer)
	case c.is(http.MethodPost, "capsules"):
		made, refusal := s.createCapsule(c)
		if made == nil {
			return refusal
		}
		return answer(http.StatusAccepted, viewer.view(made))
	case c.is(http.MethodGet, "capsules", "*"):
		return s.withCapsule(c.path[1], func(found *capsule) reply { return answer(http.StatusOK, viewer.view(found)) })
	case c.is(http.MethodDelete, "capsules", "*"):
		return s.withCapsule(c.path[1], s.deleteCapsule)
	default:
		return zunError(http.StatusNotFound, "", "")
	}
}

func (s *Server) listCapsules(c *call, viewer capsuleViewer) reply {
	all := slices.Clone(s.capsules)
	if c.URL.Query().Get("sort_dir") == "desc" {
		slices.Reverse(all)
	}
	page, next, err := paginate(c, all, s.options.PageSize, func(c *capsule) string { return c.uuid })
	switch {
	case errors.Is(err, errUnknownMarker):
		return capsuleNotFound(c.URL.Query().Get("marker"))
	case err != nil:
		return zunError(http.StatusBadRequest, "invalid-value", "Limit must be positive integer")
	}
	listing := struct {
		Capsules []capsuleView `json:"capsules"`
		Next     *string       `json:"next"`
	}{Capsules: []capsuleView{}}
	for _, found := range page {
		listing.Capsules = append(listing.Capsules, viewer.view(found))
	}
	if next != "" {
		listing.Next = new(s.URL + "/v1/capsules/?" + next) // without the path prefix, as on DevStack
	}
	return answer(http.StatusOK, listing)
}

func (s *Server) withCapsule(uuidOrName string, act func(*capsule) reply) reply {
	found := slices.DeleteFunc(slices.Clone(s.capsules), func(c *capsule) bool { return c.uuid != uuidOrName && c.template.Metadata.Name != uuidOrName })
	switch len(found) {
	case 0:
		return capsuleNotFound(uuidOrName)
	case 1:
		return act(found[0])
	default:
		return zunError(http.StatusConflict, "conflict", "Multiple containers exist with same name. Please use the container uuid instead.")
	}
}

func capsuleNotFound(uuidOrName string) reply {
	return zunError(http.StatusNotFound, "container-not-found", "Container %s could not be found.", uuidOrName)
}

// zunServerError hides its cause, which for Zun includes several kinds of bad input.
func zunServerError() reply {
	return zunError(http.StatusInternalServerError, "",
		"Your request could not be handled because of a problem in the server. Error Correlation id is: %s", uuid.NewString())
}

func zunError(status int, code, format string, args ...any) reply {
	type fault struct {
		RequestID string `json:"request_id"`
		Code      string `json:"code"`
		Status    int    `json:"status"`
		Title     string `json:"title"`
		Detail    string `json:"detail"`
		Links     []link `json:"links"`
	}
	detail := fmt.Sprintf(format, args...)
	title := detail
	if code == "" {
		title = http.StatusText(status)
	}
	return wrap(status, "errors", []fault{{"", "container." + code, status, title, detail, []link{}}})
}
