// Package faultproxy stands between OpenStack and the processes under test. It breaks calls on purpose,
// the same way for the stand-in and a real cloud, and tells of those that mattered.
package faultproxy

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"maps"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/shakedown/shakedown/internal/openstack/keystone"
	"github.com/shakedown/shakedown/reports"
)

// The path prefixes of the services.
var prefixes = map[string]string{keystone.Keystone: "/identity/v3/", keystone.Zun: "/container/v1/", keystone.Cinder: "/volume/v3/"}

const maxBody = 256 << 20

// A Proxy listens on loopback. Its callers log in with a password of its own making,
// so the user's credentials never leave this process.
type Proxy struct {
	session   *keystone.Session
	endpoints map[string]string
	observe   func(reports.Call)
	operation time.Duration
	password  string
	url       string
	server    *http.Server
	closing   chan struct{}
	// forwarding counts the calls that OpenStack may still act on.
	forwarding sync.WaitGroup

	mutex   sync.Mutex
	inForce map[Disruption]bool
	// expired is true for each token that was issued before TokensExpire.
	expired map[string]bool
	// accepted is true for each token that a service has honoured.
	accepted map[string]bool
	watched  map[string]*watch
}

// Options configure a proxy.
type Options struct {
	// Zun and Cinder are the real endpoints.
	Zun, Cinder string
	// Operation is how long a capsule or volume may take to come or go.
	Operation time.Duration
	// Observe is told of each call that changed something, met a disruption, or showed the cloud to be in trouble.
	Observe func(reports.Call)
}

// Start serves until Close.
func Start(ctx context.Context, session *keystone.Session, options Options) (*Proxy, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{
		session: session, endpoints: map[string]string{keystone.Zun: options.Zun, keystone.Cinder: options.Cinder},
		observe: options.Observe, operation: options.Operation,
		password: rand.Text(), url: "http://" + listener.Addr().String(), closing: make(chan struct{}),
		inForce: map[Disruption]bool{}, expired: map[string]bool{}, accepted: map[string]bool{}, watched: map[string]*watch{},
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST "+prefixes[keystone.Keystone]+"auth/tokens", p.login)
	for service := range p.endpoints {
		routes.HandleFunc(prefixes[service], func(w http.ResponseWriter, r *http.Request) { p.relay(service, w, r) })
	}
	p.server = &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}
	go func() { _ = p.server.Serve(listener) }()
	return p, nil
}

// Env returns the variables with which a process reaches the cloud through the proxy.
func (p *Proxy) Env() []string {
	return []string{"OS_AUTH_URL=" + p.url + prefixes[keystone.Keystone], "OS_USERNAME=shakedown", "OS_PROJECT_NAME=shakedown", "OS_PASSWORD=" + p.password}
}

// Close returns once no call is under way, so that a listing made afterwards misses nothing.
func (p *Proxy) Close() {
	p.mutex.Lock()
	close(p.closing)
	p.mutex.Unlock()
	_ = p.server.Close()
	p.forwarding.Wait()
}

// An exchange is a call, and the answer that it will get.
type exchange struct {
	reports.Call
	sent   time.Time
	header http.Header
	body   []byte
}

func (p *Proxy) relay(service string, w http.ResponseWriter, r *http.Request) {
	e := &exchange{Call: reports.Call{Caller: keystone.Caller(r), Service: service, Method: r.Method}}
	path := strings.TrimPrefix(r.URL.Path, prefixes[service])
	if r.Method == http.MethodDelete {
		e.Object = path[strings.LastIndex(path, "/")+1:]
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		return
	}
	disruption := p.meets(service, r)
	e.Fault = string(disruption)
	if p.answerInstead(r.Context(), disruption, e) {
		e.reply(w)
		return
	}
	if disruption == ZunFindsNoHost {
		body = withUnknownZone(body)
	}
	request, err := http.NewRequestWithContext(r.Context(), r.Method, p.endpoints[service]+path, bytes.NewReader(body))
	if err != nil {
		return
	}
	request.URL.RawQuery, request.Header = r.URL.RawQuery, r.Header.Clone()
	p.forward(request, e)
	if disruption == ZunLosesReplies {
		e.Status = 0
	}
	e.reply(w)
}

// forward sees a call through even if its caller is killed, so that we learn what it made.
func (p *Proxy) forward(request *http.Request, e *exchange) {
	if !p.beginForwarding() {
		return
	}
	defer p.forwarding.Done()
	request.Header.Del("Accept-Encoding")
	e.sent = time.Now()
	response, err := p.session.HTTP().Do(request.WithContext(context.WithoutCancel(request.Context())))
	if err == nil {
		defer func() { _ = response.Body.Close() }()
		e.body, err = io.ReadAll(io.LimitReader(response.Body, maxBody))
	}
	if err != nil {
		e.Trouble = keystone.Explain(e.Service, err).Error()
	} else {
		e.Status, e.header = response.StatusCode, response.Header
		p.inspect(request, e)
	}
	if e.Method != http.MethodGet || e.Trouble != "" {
		p.observe(e.Call)
	}
}

func (p *Proxy) beginForwarding() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	select {
	case <-p.closing:
		return false
	default:
		p.forwarding.Add(1)
		return true
	}
}

// reply breaks the connection if there is no status.
func (e *exchange) reply(w http.ResponseWriter) {
	if e.Status == 0 {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), e.header)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Del("Content-Length")
	w.WriteHeader(e.Status)
	_, _ = w.Write(e.body)
}
