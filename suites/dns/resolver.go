package dns

import (
	"context"
	"encoding/json"
	"strings"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/workload"
)

const (
	resolvConf     = "/etc/resolv.conf"
	nodeResolvConf = "/node/resolv.conf"
)

var dnsLabel = ctrlclient.MatchingLabels{"k8s-app": "kube-dns"}

// A resolver is the content of a resolv.conf.
type resolver struct{ Servers, Searches, Options []string }

func readResolver(ctx context.Context, f *framework.Fixture, pod corev1.Pod, path string) resolver {
	text, err := f.Exec(ctx, pod, "cat", path)
	f.Must(err, "read "+path)
	var r resolver
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) < 2 {
			continue
		}
		switch values := words[1:]; words[0] {
		case "nameserver":
			r.Servers = append(r.Servers, values[0])
		case "options":
			r.Options = append(r.Options, values...)
		case "search":
			// As the kubelet does: the last line wins, and trailing dots go.
			r.Searches = nil
			for _, domain := range values {
				if domain != "." {
					r.Searches = append(r.Searches, strings.TrimSuffix(domain, "."))
				}
			}
		}
	}
	return r
}

// nodeResolver returns the settings of A. In an existing cluster, which we ask for no host path and no way
// to the kubelet, it takes the word of a pod that has a policy of Default.
func nodeResolver(ctx context.Context, f *framework.Fixture) resolver {
	if f.Has(clusters.Own) {
		return readResolver(ctx, f, client(ctx, f, "node", mountNodeResolver(ctx, f)).Pod(ctx), nodeResolvConf)
	}
	f.Note("the node's own file was not read: its settings were taken to be those of a pod with the Default policy")
	r := readResolver(ctx, f, client(ctx, f, "node", policy(corev1.DNSDefault)).Pod(ctx), resolvConf)
	Expect(r.Searches).NotTo(ContainElement(HavePrefix(f.Namespace+".svc.")), "want none of the namespace's domains under the Default policy")
	return r
}

// mountNodeResolver shows a pod on A the file that its kubelet takes the node's settings from.
func mountNodeResolver(ctx context.Context, f *framework.Fixture) workload.Option {
	api, err := kubernetes.NewForConfig(f.Client.RESTConfig())
	f.Must(err, "make a client")
	raw, err := api.CoreV1().RESTClient().Get().Resource("nodes").Name(f.A).SubResource("proxy", "configz").DoRaw(ctx)
	f.Must(err, "read the kubelet's configuration")
	var settings struct {
		Kubelet struct {
			ResolvConf string `json:"resolvConf"`
		} `json:"kubeletconfig"`
	}
	f.Must(json.Unmarshal(raw, &settings), "parse the kubelet's configuration")
	return workload.Pod(func(pod *corev1.PodSpec) {
		pod.Volumes = []corev1.Volume{{Name: "node", VolumeSource: corev1.VolumeSource{
			HostPath: &corev1.HostPathVolumeSource{Path: settings.Kubelet.ResolvConf},
		}}}
		pod.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "node", MountPath: nodeResolvConf, ReadOnly: true}}
	})
}

func expectResolver(ctx context.Context, f *framework.Fixture, pod corev1.Pod, node resolver) {
	Expect(readResolver(ctx, f, pod, resolvConf)).To(Equal(node), "want the node's resolv.conf in %s", pod.Name)
}

func expectClusterDNS(ctx context.Context, f *framework.Fixture, pod corev1.Pod, service *corev1.Service) {
	r := readResolver(ctx, f, pod, resolvConf)
	// Other clusters may have a cache on each node, or name their DNS otherwise.
	if f.Has(clusters.Own) {
		var services corev1.ServiceList
		f.Must(f.Client.Resources().GetControllerRuntimeClient().List(ctx, &services, dnsLabel), "find the DNS Service")
		Expect(len(services.Items)).To(Equal(1), "want one DNS Service")
		Expect(r.Servers).To(HaveExactElements(services.Items[0].Spec.ClusterIP), "want the DNS Service as the only server")
	}
	Expect(r.Options).To(ContainElement("ndots:5"), "want ndots:5")
	// The node's own domains may follow, and the cluster's domain is whatever the third is.
	Expect(len(r.Searches)).To(BeNumerically(">=", 3), "want three search domains, got %q", r.Searches)
	domain := r.Searches[2]
	Expect(r.Searches[:2]).To(HaveExactElements(f.Namespace+".svc."+domain, "svc."+domain), "want the namespace's and the Services' domains first")

	Eventually(ctx, f.Resolve).WithArguments(pod, service.Name).Should(Equal(service.Spec.ClusterIP), "want %q to resolve in %s", service.Name, pod.Name)
}

func expectUnresolved(ctx context.Context, f *framework.Fixture, pod corev1.Pod, service *corev1.Service) {
	// A node's resolver may answer any name with an address of its own.
	Expect(f.Resolve(ctx, pod, service.Name)).NotTo(Equal(service.Spec.ClusterIP), "want %q not to resolve in %s", service.Name, pod.Name)
}
