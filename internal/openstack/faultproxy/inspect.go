package faultproxy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/openstack/keystone"
	"github.com/shakedown/shakedown/internal/openstack/zun"
)

// A resource is what an answer says of a capsule or a volume.
type resource struct {
	UUID, ID, Status string
	Reason           string    `json:"status_reason"`
	Owner            zun.Owner `json:"labels"`
}

// A watch follows something that was made through the proxy, and should come and go in time.
type watch struct{ created, deleted time.Time }

// inspect notes what a call made, and any trouble that is the cloud's own and no disruption's.
func (p *Proxy) inspect(request *http.Request, e *exchange) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if watched := p.watched[e.Object]; watched != nil {
		watched.deleted = cmp.Or(watched.deleted, time.Now())
	}
	token := request.Header.Get("X-Auth-Token")
	if e.Status >= http.StatusBadRequest {
		if refusal := keystone.Refusal(e.Service, e.Status, e.body); !routine(request, refusal, p.accepted[token]) {
			e.Trouble = refusal.Error()
		}
		return
	}
	p.accepted[token] = token != ""

	var answer struct {
		resource
		Volume            resource
		Capsules, Volumes []resource
	}
	if json.Unmarshal(e.body, &answer) != nil {
		return
	}
	if made := cmp.Or(answer.UUID, answer.Volume.ID); made != "" && e.Method == http.MethodPost {
		e.Object, e.Pod = made, answer.Owner.UID
		// Add-ons such as kube-proxy become capsules too, and nothing depends on those.
		if e.Fault != string(ZunFindsNoHost) && answer.Owner.Namespace != metav1.NamespaceSystem {
			p.watched[made] = &watch{created: time.Now()}
		}
	}
	for _, each := range slices.Concat(answer.Capsules, answer.Volumes, []resource{answer.resource, answer.Volume}) {
		id := each.UUID + each.ID
		if trouble := p.watched[id].trouble(each, e.sent, p.operation); trouble != "" {
			e.Trouble = fmt.Sprintf("in %s, %s %s", e.Service, id, trouble)
			delete(p.watched, id)
		}
	}
}

// trouble judges a state that held no earlier than the time asked. It is safe on a nil watch.
func (w *watch) trouble(state resource, asked time.Time, operation time.Duration) string {
	switch {
	case w == nil:
		return ""
	case strings.EqualFold(state.Status, zun.Error):
		return fmt.Sprintf("is in error: %.300s", cmp.Or(state.Reason, "see the service's log"))
	case strings.EqualFold(state.Status, zun.Creating) && asked.Sub(w.created) > operation:
		return fmt.Sprintf("is still being created after %s", operation)
	case !w.deleted.IsZero() && asked.Sub(w.deleted) > operation:
		return fmt.Sprintf("is still there %s after its deletion", operation)
	default:
		return ""
	}
}

// routine is true of the refusals that a healthy cloud gives a correct caller.
func routine(request *http.Request, refusal *keystone.Error, tokenWasGood bool) bool {
	switch refusal.Status {
	case http.StatusUnauthorized:
		return tokenWasGood // and has run out
	case http.StatusNotFound:
		return request.Method == http.MethodDelete || request.URL.Query().Has("marker") // someone was quicker
	case http.StatusBadRequest:
		return request.Method == http.MethodDelete || zun.VolumeInUse(refusal) // it is yet to be detached
	default:
		return false
	}
}
