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
	serverVariable = "SHAKEDOWN_RUNNER"
	handshakeLimit = 30 * time.Second
)

// A Server is the runner's end. It listens on loopback, and admits only those who know its token.
type Server struct {
	listener *net.TCPListener
	token    string
	plan     Plan
	events   chan Event
	stopping context.Context
	stop     context.CancelFunc
}

// Listen starts a server that hands out the plan.
func Listen(plan Plan) (*Server, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	server := &Server{listener: listener, token: rand.Text(), plan: plan, events: make(chan Event)}
	server.stopping, server.stop = context.WithCancel(context.Background())
	go server.accept()
	return server, nil
}

// Env returns the environment entry by which workers find the server.
func (s *Server) Env() string {
	return serverVariable + "=" + s.token + "@" + s.listener.Addr().String()
}

// Events delivers the workers' events. It closes after Close, once every worker has disconnected.
func (s *Server) Events() <-chan Event { return s.events }

// Stop tells every worker, present or yet to come, to clean up and exit.
func (s *Server) Stop() { s.stop() }

// Close stops the workers and admits no more.
func (s *Server) Close() {
	s.stop()
	_ = s.listener.Close()
}

func (s *Server) accept() {
	var workers sync.WaitGroup
	for {
		connection, err := s.listener.AcceptTCP()
		if err != nil {
			break
		}
		workers.Go(func() { s.serve(connection) })
	}
	workers.Wait()
	close(s.events)
}

func (s *Server) serve(connection *net.TCPConn) {
	defer func() { _ = connection.Close() }()
	if !s.admit(connection) || json.NewEncoder(connection).Encode(s.plan) != nil {
		return
	}
	defer context.AfterFunc(s.stopping, func() { _ = connection.CloseWrite() })()

	decoder := json.NewDecoder(connection)
	worker, done := 0, false
	for {
		var event Event
		if decoder.Decode(&event) != nil {
			break
		}
		s.events <- event
		worker, done = event.Worker, done || event.Done != nil
	}
	if !done {
		s.events <- Event{Worker: worker, Problem: "a worker died: see logs/ginkgo.log"}
	}
}

func (s *Server) admit(connection *net.TCPConn) bool {
	token := make([]byte, len(s.token))
	_ = connection.SetReadDeadline(time.Now().Add(handshakeLimit))
	_, err := io.ReadFull(connection, token)
	_ = connection.SetReadDeadline(time.Time{})
	return err == nil && subtle.ConstantTimeCompare(token, []byte(s.token)) == 1
}
