//go:build !linux

package embedded

import (
	"errors"
	"syscall"
)

// Start refuses other systems before it reaches any of these.

const ownProgram = ""

func dieWithParent() *syscall.SysProcAttr { return nil }

func reservePort() (port int, release func(), err error) { return 0, nil, errors.ErrUnsupported }
