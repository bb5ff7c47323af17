package workerapi

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"io"
	"net"
	"sync"
	"time"
)

const (
	hubVariable    = "SHAKEDOWN_HUB"
	handshakeLimit = 30 * time.Second
)

// A Hub is the runner's end. It listens on loopback, and admits only those who know its token.
type Hub struct {
	listener *net.TCPListener
	token    string
	plan     Plan
	news     chan News
	stopping context.Context
	stop     context.CancelFunc
}

// Listen starts a hub that hands out the plan.
func Listen(plan Plan) (*Hub, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	hub := &Hub{listener: listener, token: rand.Text(), plan: plan, news: make(chan News)}
	hub.stopping, hub.stop = context.WithCancel(context.Background())
	go hub.accept()
	return hub, nil
}

// Env returns the environment entry by which workers find the hub.
func (h *Hub) Env() string { return hubVariable + "=" + h.token + "@" + h.listener.Addr().String() }

// News delivers the workers' news. It closes after Close, once every worker has hung up.
func (h *Hub) News() <-chan News { return h.news }

// Stop tells every worker, present or yet to come, to clean up and exit.
func (h *Hub) Stop() { h.stop() }

// Close stops the workers and admits no more.
func (h *Hub) Close() {
	h.stop()
	_ = h.listener.Close()
}

func (h *Hub) accept() {
	var workers sync.WaitGroup
	for {
		connection, err := h.listener.AcceptTCP()
		if err != nil {
			break
		}
		workers.Go(func() { h.serve(connection) })
	}
	workers.Wait()
	close(h.news)
}

func (h *Hub) serve(connection *net.TCPConn) {
	defer func() { _ = connection.Close() }()
	if !h.admit(connection) || json.NewEncoder(connection).Encode(h.plan) != nil {
		return
	}
	defer context.AfterFunc(h.stopping, func() { _ = connection.CloseWrite() })()

	decoder := json.NewDecoder(connection)
	worker, done := 0, false
	for {
		var news News
		if decoder.Decode(&news) != nil {
			break
		}
		h.news <- news
		worker, done = news.Worker, done || news.Done != nil
	}
	if !done {
		h.news <- News{Worker: worker, Problem: "a worker died: see logs/ginkgo.log"}
	}
}

func (h *Hub) admit(connection *net.TCPConn) bool {
	token := make([]byte, len(h.token))
	_ = connection.SetReadDeadline(time.Now().Add(handshakeLimit))
	_, err := io.ReadFull(connection, token)
	_ = connection.SetReadDeadline(time.Time{})
	return err == nil && subtle.ConstantTimeCompare(token, []byte(h.token)) == 1
}
