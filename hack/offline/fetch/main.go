// Fetch puts every program of a Kubernetes node in shakedown's cache and prints the folder.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/shakedown/shakedown/internal/controlplane/binaries"
	"github.com/shakedown/shakedown/internal/controlplane/release"
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	wanted, err := release.Parse(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	programs := []string{
		binaries.APIServer, binaries.ControllerManager, binaries.Scheduler,
		"kube-proxy", "kubelet", "kubeadm", "kubectl",
	}
	set, err := binaries.Fetch(context.Background(), wanted, programs, func(line string) { log.Print(line) })
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.Folder)
}
