package proxy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/keystone"
	"github.com/shakedown/shakedown/internal/zun"
)

// A resource is what an answer says of a capsule or a volume.
type resource struct {
	UUID, ID, Status string
	Reason           string    `json:"status_reason"`
	Owner            zun.Owner `json:"labels"`
}

// inspect notes what a call made, and any trouble that is the cloud's own and no disruption's.
func (p *Proxy) inspect(e *exchange) {
	if e.Status >= http.StatusBadRequest {
		if refusal := keystone.Refusal(e.Service, e.Status, e.body); !routine(e.Method, refusal) {
			e.Trouble = refusal.Error()
		}
		return
	}
	var answer struct {
		resource
		Volume            resource
		Capsules, Volumes []resource
	}
	if json.Unmarshal(e.body, &answer) != nil {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if made := cmp.Or(answer.UUID, answer.Volume.ID); made != "" && e.Method == http.MethodPost {
		e.Object, e.Pod = made, answer.Owner.UID
		// Add-ons such as kube-proxy become capsules too, and nothing depends on those.
		p.watched[made] = e.Fault != string(ZunFindsNoHost) && answer.Owner.Namespace != metav1.NamespaceSystem
	}
	for _, each := range slices.Concat(answer.Capsules, answer.Volumes, []resource{answer.resource, answer.Volume}) {
		if id := each.UUID + each.ID; p.watched[id] && strings.EqualFold(each.Status, zun.Error) {
			e.Trouble = fmt.Sprintf("%s put %s in the state %s: %.300s", e.Service, id, each.Status, cmp.Or(each.Reason, "see its log"))
			delete(p.watched, id)
		}
	}
}

// routine is true of the refusals that a healthy cloud gives a correct caller.
func routine(method string, refusal *keystone.Error) bool {
	switch refusal.Status {
	case http.StatusUnauthorized:
		return refusal.Service != keystone.Keystone // the token has run out
	case http.StatusNotFound:
		return method != http.MethodPost // someone was quicker
	case http.StatusBadRequest:
		return method == http.MethodDelete || zun.VolumeInUse(refusal) // it is yet to be detached
	default:
		return false
	}
}
