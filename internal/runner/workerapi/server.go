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

// A Server is the runner's end. It listens on loopback, and admits only those who know its token.
type Server struct {
	listener *net.TCPListener
	token    string
	plan     Plan
	news     chan Event
	stopping context.Context
	stop     context.CancelFunc
}

// Listen starts a hub that hands out the plan.
func Listen(plan Plan) (*Server, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	hub := &Server{listener: listener, token: rand.Text(), plan: plan, news: make(chan Event)}
	hub.stopping, hub.stop = context.WithCancel(context.Background())
	go hub.accept()
	return hub, nil
}

// Env returns the environment entry by which workers find the hub.
func (h *Server) Env() string { return hubVariable + "=" + h.token + "@" + h.listener.Addr().String() }

// Events delivers the workers' news. It closes after Close, once every worker has hung up.
func (h *Server) Events() <-chan Event { return h.news }

// Stop tells every worker, present or yet to come, to clean up and exit.
func (h *Server) Stop() { h.stop() }

// Close stops the workers and admits no more.
func (h *Server) Close() {
	h.stop()
	_ = h.listener.Close()
}

func (h *Server) accept() {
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

func (h *Server) serve(connection *net.TCPConn) {
	defer func() { _ = connection.Close() }()
	if !h.admit(connection) || json.NewEncoder(connection).Encode(h.plan) != nil {
		return
	}
	defer context.AfterFunc(h.stopping, func() { _ = connection.CloseWrite() })()

	decoder := json.NewDecoder(connection)
	worker, done := 0, false
	for {
		var news Event
		if decoder.Decode(&news) != nil {
			break
		}
		h.news <- news
		worker, done = news.Worker, done || news.Done != nil
	}
	if !done {
		h.news <- Event{Worker: worker, Problem: "a worker died: see logs/ginkgo.log"}
	}
}

func (h *Server) admit(connection *net.TCPConn) bool {
	token := make([]byte, len(h.token))
	_ = connection.SetReadDeadline(time.Now().Add(handshakeLimit))
	_, err := io.ReadFull(connection, token)
	_ = connection.SetReadDeadline(time.Time{})
	return err == nil && subtle.ConstantTimeCompare(token, []byte(h.token)) == 1
}
