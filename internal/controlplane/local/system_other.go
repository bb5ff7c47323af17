//go:build !linux

package local

import "errors"

// The search for its programs refuses other systems before it gets this far.
func reservePort() (port int, release func(), err error) { return 0, nil, errors.ErrUnsupported }
