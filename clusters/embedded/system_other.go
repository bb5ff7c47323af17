//go:build !linux

package embedded

import "errors"

// Start refuses other systems before it gets this far.
func reservePort() (port int, release func(), err error) { return 0, nil, errors.ErrUnsupported }
