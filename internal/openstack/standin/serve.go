package standin

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/shakedown/shakedown/internal/openstack/keystone"
)

// A service is one API under its path prefix.
type service struct {
	name, prefix string
	// route answers a call whose path is below the prefix. It runs with the state locked.
	route func(*call) reply
}

// A call is a request, and the headers of its reply.
type call struct {
	*http.Request
	// path is the segments below the service's prefix.
	path   []string
	body   []byte
	header http.Header
	// user is empty unless the call has a live token.
	user string
}

// A reply is a status, and a body unless that is nil.
type reply struct {
	status int
	body   []byte
}

func answer[Body any](status int, body Body) reply {
	encoded, _ := json.Marshal(body) // all are plain data
	return reply{status, encoded}
}

// wrap answers with a body under one key, as Keystone and Cinder do.
func wrap[Body any](status int, key string, body Body) reply {
	return answer(status, map[string]Body{key: body})
}

func (s *Server) serve(service service) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		if err != nil {
			http.Error(w, "Request is too large. Larger than 1 MiB.", http.StatusRequestEntityTooLarge)
			return
		}
		path := strings.FieldsFunc(strings.TrimPrefix(r.URL.Path, service.prefix), func(r rune) bool { return r == '/' })
		result := s.handle(service, &call{Request: r, path: path, body: body, header: w.Header()})
		w.Header().Set("Server", keystone.StandInServer)
		w.Header().Set("X-Openstack-Request-Id", "req-"+uuid.NewString())
		if result.body != nil {
			w.Header().Set("Content-Type", "application/json")
		}
		w.WriteHeader(result.status)
		_, _ = w.Write(result.body)
	}
}

func (s *Server) handle(service service, c *call) reply {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.requests[service.name]++
	if token := s.tokens[c.Header.Get("X-Auth-Token")]; token.live() {
		c.user = token.user
	}
	return service.route(c)
}

// is reports whether the call has the method and the path, in which "*" stands for any one segment.
func (c *call) is(method string, path ...string) bool {
	return c.Method == method && slices.EqualFunc(c.path, path, func(got, want string) bool { return want == got || want == "*" })
}

// microversion returns the minor version that the call asks of a service, and whether the service has it.
func (c *call) microversion(service string, major, oldest, newest int) (int, bool) {
	minor, known := oldest, true
	if asked := c.Header.Get("OpenStack-API-Version"); asked == service+" latest" {
		minor = newest
	} else if asked != "" {
		number, prefixed := strings.CutPrefix(asked, fmt.Sprintf("%s %d.", service, major))
		minor, _ = strconv.Atoi(number)
		known = prefixed && minor >= oldest && minor <= newest
	}
	if known {
		c.header.Set("OpenStack-API-Version", fmt.Sprintf("%s %d.%d", service, major, minor))
	}
	return minor, known
}

var (
	errBadLimit      = errors.New("the limit is not a positive integer")
	errUnknownMarker = errors.New("the marker is unknown")
)

// paginate returns the page that the call asks for, and the query of the next one if this one is full.
func paginate[Item any](c *call, items []Item, pageSize int, id func(Item) string) (page []Item, next string, err error) {
	query := c.URL.Query()
	if query.Has("limit") {
		limit, err := strconv.Atoi(query.Get("limit"))
		if err != nil || limit <= 0 {
			return nil, "", errBadLimit
		}
		pageSize = min(pageSize, limit)
	}
	if marker := query.Get("marker"); marker != "" {
		i := slices.IndexFunc(items, func(item Item) bool { return id(item) == marker })
		if i < 0 {
			return nil, "", errUnknownMarker
		}
		items = items[i+1:]
	}
	if len(items) < pageSize {
		return items, "", nil
	}
	query.Set("limit", strconv.Itoa(pageSize))
	query.Set("marker", id(items[pageSize-1]))
	return items[:pageSize], query.Encode(), nil
}

type link struct {
	Href string `json:"href"`
	Rel  string `json:"rel"`
}

// A version is an entry in a discovery document.
type version struct {
	ID      string `json:"id"`
	Status  string `json:"status"`
	Links   []link `json:"links"`
	Oldest  string `json:"min_version,omitempty"`
	Newest  string `json:"max_version,omitempty"`
	Current string `json:"version,omitempty"`
}
