// Package project reaches an OpenStack project for a run, and removes from it what a cluster made.
package project

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/shakedown/shakedown/internal/openstack/cinder"
	"github.com/shakedown/shakedown/internal/openstack/keystone"
	"github.com/shakedown/shakedown/internal/openstack/zun"
	"github.com/shakedown/shakedown/reports"
)

// A Project is an OpenStack project whose Zun and Cinder both answer.
type Project struct {
	Session *keystone.Session
	Zun     *zun.Client
	Cinder  *cinder.Client
	// ZunZones and CinderZones are sorted, and not empty.
	ZunZones, CinderZones []string
	// Timeout is how long a request may take, and Operation how long a capsule or volume may take to come or go.
	Timeout, Operation time.Duration
	// Poll is the least time between two looks at what the project holds.
	Poll time.Duration
}

// Open logs in, and checks each service within seconds. An operation of 0 stands for the usual time.
func Open(ctx context.Context, credentials keystone.Credentials, operation time.Duration) (*Project, error) {
	session, err := keystone.Login(ctx, credentials, "run", keystone.DefaultTimeout)
	if err != nil {
		return nil, err
	}
	e := &Project{Session: session, Timeout: keystone.DefaultTimeout, Operation: 2 * time.Minute, Poll: time.Second}
	if session.StandIn {
		e.Timeout, e.Operation, e.Poll = 3*time.Second, 3*time.Second, 25*time.Millisecond
		session.HTTP().Timeout = e.Timeout
	}
	e.Operation = cmp.Or(operation, e.Operation)
	ctx, cancel := context.WithTimeout(ctx, keystone.ContactLimit)
	defer cancel()
	if e.Zun, err = zun.NewClient(ctx, session); err != nil {
		return nil, err
	}
	if e.Cinder, err = cinder.NewClient(ctx, session); err != nil {
		return nil, err
	}
	if e.ZunZones, err = e.Zun.Zones(ctx); err != nil {
		return nil, err
	}
	if e.CinderZones, err = e.Cinder.Zones(ctx); err != nil {
		return nil, err
	}
	if len(e.ZunZones) == 0 || len(e.CinderZones) == 0 {
		return nil, fmt.Errorf("%s has nowhere to put things: Zun's zones are %q, and Cinder's %q", credentials, e.ZunZones, e.CinderZones)
	}
	return e, nil
}

// Describe says which OpenStack this is.
func (e *Project) Describe() reports.OpenStack {
	return reports.OpenStack{Cloud: e.Session.Credentials.Cloud, StandIn: e.Session.StandIn}
}
