package faultproxy

import (
	"crypto/subtle"
	"encoding/json"
	"net/http"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/shakedown/shakedown/internal/openstack/keystone"
	"github.com/shakedown/shakedown/reports"
)

// login trades the proxy's password for a real token, whose catalog leads back to the proxy.
func (p *Proxy) login(w http.ResponseWriter, r *http.Request) {
	e := &exchange{Call: reports.Call{Caller: keystone.Caller(r), Service: keystone.Keystone, Method: r.Method}}
	var claim struct {
		Auth struct {
			Identity struct {
				Password struct{ User struct{ Password string } }
			}
		}
	}
	_ = json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&claim) // what is unreadable has no password
	request, err := p.session.NewLogin(r.Context())
	if err != nil || subtle.ConstantTimeCompare([]byte(claim.Auth.Identity.Password.User.Password), []byte(p.password)) != 1 {
		e.refuseToken()
		e.reply(w)
		return
	}
	request.Header.Set("Content-Type", "application/json")
	p.forward(request, e)
	if e.Status == http.StatusCreated {
		p.mutex.Lock()
		p.expired[e.header.Get("X-Subject-Token")] = false
		p.mutex.Unlock()
		e.body, _ = json.Marshal(map[string]tokens.ServiceCatalog{"token": {Entries: []tokens.CatalogEntry{
			{Type: "container", Endpoints: []tokens.Endpoint{{Interface: "public", URL: p.url + prefixes[keystone.Zun]}}},
			{Type: "block-storage", Endpoints: []tokens.Endpoint{{Interface: "public", URL: p.url + prefixes[keystone.Cinder]}}},
		}}})
	}
	e.reply(w)
}

func (e *exchange) refuseToken() {
	e.Status = http.StatusUnauthorized
	e.body = []byte(`{"error": {"code": 401, "title": "Unauthorized", "message": "The request you have made requires authentication."}}`)
}
