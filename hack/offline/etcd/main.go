// Etcd is the etcd server of the offline node image.
package main

import (
	"os"
	"slices"
	"strings"

	"go.etcd.io/etcd/server/v3/etcdmain"
)

func main() {
	// Older releases of kubeadm pass experimental flags that etcd has since removed.
	os.Args = slices.DeleteFunc(os.Args, func(arg string) bool { return strings.HasPrefix(arg, "--experimental-") })
	etcdmain.Main(os.Args)
}
