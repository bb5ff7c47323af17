package faultproxy

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/shakedown/shakedown/internal/openstack/keystone"
)

// A Disruption is a way for OpenStack to go wrong. Its text names it in the history.
type Disruption string

// The disruptions. None changes anything in the cloud itself.
const (
	ZunFails        Disruption = "Zun fails"
	ZunHangs        Disruption = "Zun hangs"
	ZunLosesReplies Disruption = "Zun loses the replies to creates"
	ZunFindsNoHost  Disruption = "Zun finds no host"
	CinderFails     Disruption = "Cinder fails"
	TokensExpire    Disruption = "the tokens expire"
)

// Set puts a disruption in force, or ends it. A call that hangs goes on hanging until its caller gives up.
func (p *Proxy) Set(disruption Disruption, inForce bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.inForce[disruption] = inForce
	if disruption == TokensExpire {
		for token := range p.expired {
			p.expired[token] = inForce
		}
	}
}

// meets returns the disruption that applies to a call, or "".
func (p *Proxy) meets(service string, r *http.Request) Disruption {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.expired[r.Header.Get("X-Auth-Token")] {
		return TokensExpire
	}
	candidates := []Disruption{CinderFails}
	if service == keystone.Zun {
		candidates = []Disruption{ZunHangs, ZunFails}
		if r.Method == http.MethodPost {
			candidates = append(candidates, ZunLosesReplies, ZunFindsNoHost)
		}
	}
	if i := slices.IndexFunc(candidates, func(candidate Disruption) bool { return p.inForce[candidate] }); i >= 0 {
		return candidates[i]
	}
	return ""
}

// answerInstead reports whether the disruption keeps the call from OpenStack.
func (p *Proxy) answerInstead(caller context.Context, disruption Disruption, e *exchange) bool {
	switch disruption {
	case TokensExpire:
		e.refuseToken()
	case ZunFails, CinderFails:
		e.Status, e.body = http.StatusServiceUnavailable, []byte("<html><body><h1>503 Service Unavailable</h1></body></html>")
	case ZunHangs:
		defer func() { <-caller.Done() }()
	default:
		return false
	}
	p.observe(e.Call)
	return true
}

// withUnknownZone has Zun's own scheduler reject the capsule.
func withUnknownZone(body []byte) []byte {
	var request struct {
		Template map[string]json.RawMessage `json:"template"`
	}
	if json.Unmarshal(body, &request) != nil || request.Template == nil {
		return body
	}
	request.Template["availabilityZone"] = json.RawMessage(`"shakedown-nowhere"`)
	edited, _ := json.Marshal(request)
	return edited
}
