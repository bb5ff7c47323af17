//go:build !linux

package process

import (
	"os"
	"syscall"
)

func ownProgram() string {
	path, _ := os.Executable() // starting an empty path fails in its turn
	return path
}

// dieWithParent relies on Role, and only keeps the child out of reach of the terminal's Ctrl-C.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
