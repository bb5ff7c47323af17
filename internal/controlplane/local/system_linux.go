package local

import "syscall"

// reservePort binds a loopback port without listening on it. Until release, the kernel
// hands that port to nobody else, yet the API server can listen on it.
func reservePort() (port int, release func(), err error) {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, nil, err
	}
	release = func() { _ = syscall.Close(socket) }
	if port, err = bindShared(socket); err != nil {
		release()
	}
	return port, release, err
}

func bindShared(socket int) (int, error) {
	if err := syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		return 0, err
	}
	if err := syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1); err != nil {
		return 0, err
	}
	address, err := syscall.Getsockname(socket)
	if bound, ok := address.(*syscall.SockaddrInet4); ok {
		return bound.Port, nil
	}
	return 0, err
}
