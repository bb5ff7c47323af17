// Package dns checks what each DNS policy gives a pod.
package dns

import (
	"context"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("dns/cluster-first", "a pod uses the cluster's DNS by default").
	Needs(clusters.Kubelet).
	OnOneNode().
	Run(func(ctx context.Context, f *framework.Fixture) {
		service := serve(ctx, f)
		control := client(ctx, f, "control", policy(corev1.DNSDefault))
		pod := client(ctx, f, "client").Pod(ctx)

		Expect(pod.Spec.DNSPolicy).To(Equal(corev1.DNSClusterFirst), "want the policy to default to ClusterFirst")
		expectClusterDNS(ctx, f, pod, service)

		f.Control("under the Default policy the name does not resolve", func() { expectUnresolved(ctx, f, control.Pod(ctx), service) })
	})

var _ = framework.Spec("dns/host-network", "on the host network, ClusterFirst quietly means the node's DNS").
	Needs(clusters.Kubelet).
	OnOneNode().
	Run(func(ctx context.Context, f *framework.Fixture) {
		service := serve(ctx, f)
		control := client(ctx, f, "control")
		pod := client(ctx, f, "client", hostNetwork).Pod(ctx)
		// This comes first, to show that the name exists by the time it is looked up in vain.
		f.Control("off the host network the name resolves", func() { expectClusterDNS(ctx, f, control.Pod(ctx), service) })

		f.By("on the host network")
		Expect(pod.Spec.DNSPolicy).To(Equal(corev1.DNSClusterFirst), "want the policy to read ClusterFirst")
		expectResolver(ctx, f, pod, nodeResolver(ctx, f))
		expectUnresolved(ctx, f, pod, service)
	})

var _ = framework.Spec("dns/cluster-first-with-host-net", "ClusterFirstWithHostNet brings the cluster's DNS to the host network").
	Needs(clusters.Kubelet).
	Run(func(ctx context.Context, f *framework.Fixture) {
		here, there := f.A, f.B
		if servesDNS(ctx, f, here) {
			here, there = there, here
			if servesDNS(ctx, f, here) {
				f.Note("both nodes have a DNS pod, so the answer may not have come from another node")
			}
		}
		service := serve(ctx, f)
		control := client(ctx, f, "control", hostNetwork, workload.OnNode(there))
		pod := client(ctx, f, "client", hostNetwork, workload.OnNode(here), policy(corev1.DNSClusterFirstWithHostNet)).Pod(ctx)

		expectClusterDNS(ctx, f, pod, service)

		f.Control("without the policy the name does not resolve", func() { expectUnresolved(ctx, f, control.Pod(ctx), service) })
	})

var _ = framework.Spec("dns/default-and-none", "Default gives the node's DNS settings, and None exactly the given ones").
	Needs(clusters.Kubelet).
	OnOneNode().
	Run(func(ctx context.Context, f *framework.Fixture) {
		inheriting := client(ctx, f, "default", policy(corev1.DNSDefault))
		explicit := client(ctx, f, "none", policy(corev1.DNSNone), workload.Pod(func(pod *corev1.PodSpec) {
			pod.DNSConfig = &corev1.PodDNSConfig{
				Nameservers: []string{"127.0.0.54"},
				Searches:    []string{"one.test", "two.test"},
				Options:     []corev1.PodDNSConfigOption{{Name: "ndots", Value: new("2")}},
			}
		}))
		control := client(ctx, f, "control")

		f.By("Default")
		node := nodeResolver(ctx, f)
		expectResolver(ctx, f, inheriting.Pod(ctx), node)

		f.By("None")
		Expect(readResolver(ctx, f, explicit.Pod(ctx), resolvConf)).To(Equal(resolver{
			Servers: []string{"127.0.0.54"}, Searches: []string{"one.test", "two.test"}, Options: []string{"ndots:2"},
		}), "want exactly the pod's dnsConfig")

		f.Control("with no policy the settings are not the node's", func() {
			Expect(readResolver(ctx, f, control.Pod(ctx), resolvConf)).NotTo(Equal(node), "want the cluster's settings")
		})
	})

// serve returns a Service to look up.
func serve(ctx context.Context, f *framework.Fixture) *corev1.Service {
	return f.Deploy(ctx, "web", workload.OnNode(f.B)).Expose(ctx)
}

func client(ctx context.Context, f *framework.Fixture, name string, options ...workload.Option) *framework.Workload {
	return f.Deploy(ctx, name, append([]workload.Option{workload.As(workload.BarePods), workload.OnNode(f.A)}, options...)...)
}

func hostNetwork(d *workload.Definition) {
	d.Apply(workload.HostNetwork(), workload.ServeOn(workload.RarePort))
}

func servesDNS(ctx context.Context, f *framework.Fixture, node string) bool {
	var servers corev1.PodList
	f.Must(f.Client.Resources().GetControllerRuntimeClient().List(ctx, &servers, dnsLabel, ctrlclient.MatchingFields{"spec.nodeName": node}), "list DNS pods")
	return len(servers.Items) > 0
}

func policy(policy corev1.DNSPolicy) workload.Option {
	return workload.Pod(func(pod *corev1.PodSpec) { pod.DNSPolicy = policy })
}
