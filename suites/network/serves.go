package network

import (
	"context"
	"errors"
	"slices"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("network/host-port-serves", "a host port reaches the pod on that very node").
	Needs(clusters.Kubelet).
	Run(func(ctx context.Context, f *framework.Fixture) {
		for _, pod := range serveFromEachWorker(ctx, f, hostPort) {
			Expect(pod.Status.PodIP).NotTo(Equal(address(ctx, f, pod.Spec.NodeName)), "want %s to have an address of its own", pod.Name)
		}
	})

var _ = framework.Spec("network/host-network-serves", "a pod on the host network serves on its node's address").
	Needs(clusters.Kubelet).
	Run(func(ctx context.Context, f *framework.Fixture) {
		for _, pod := range serveFromEachWorker(ctx, f, hostNetwork) {
			Expect(pod.Status.PodIP).To(Equal(address(ctx, f, pod.Spec.NodeName)), "want %s to have its node's address", pod.Name)
		}
	})

// serveFromEachWorker checks that each worker's own pod answers on the node's address, and returns those pods.
func serveFromEachWorker(ctx context.Context, f *framework.Fixture, publish workload.Option) []corev1.Pod {
	const port = workload.RarePort
	onA, onB := f.Deploy(ctx, "client-a", workload.OnNode(f.A)), f.Deploy(ctx, "client-b", workload.OnNode(f.B))
	across := map[string]corev1.Pod{f.A: onB.Pod(ctx), f.B: onA.Pod(ctx)}
	f.Control("a pod that publishes nothing answers on its own address only", func() {
		from, hidden := across[f.A], across[f.B]
		Eventually(ctx, f.Request).WithArguments(from, hidden.Status.PodIP, workload.Port).Should(Equal(hidden.Name), "want %s to answer", hidden.Name)
		Expect(f.Request(ctx, from, address(ctx, f, f.A), port)).Error().To(HaveOccurred(), "want no answer on port %d of %s", port, f.A)
	})

	servers := []*framework.Workload{
		f.Deploy(ctx, "web-a", workload.OnNode(f.A), publish),
		f.Deploy(ctx, "web-b", workload.OnNode(f.B), publish),
	}
	var pods []corev1.Pod
	for _, server := range servers {
		pod := server.Pod(ctx)
		pods = append(pods, pod)
		node := pod.Spec.NodeName
		f.By("request " + node)
		Eventually(ctx, f.Request).WithArguments(across[node], address(ctx, f, node), port).
			Should(Equal(pod.Name), "want %s to answer on port %d of %s", pod.Name, port, node)
	}
	return pods
}

func address(ctx context.Context, f *framework.Fixture, node string) string {
	addresses := f.Node(ctx, node).Status.Addresses
	i := slices.IndexFunc(addresses, func(address corev1.NodeAddress) bool { return address.Type == corev1.NodeInternalIP })
	if i < 0 {
		f.Must(errors.New("it has no internal one"), "find the address of "+node)
	}
	return addresses[i].Address
}
