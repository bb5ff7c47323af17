package process

import "syscall"

// ownProgram is this very program, even if its file has since been replaced.
func ownProgram() string { return "/proc/self/exe" }

// dieWithParent also gives the child a process group of its own, out of reach of the terminal's Ctrl-C.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
