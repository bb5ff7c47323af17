//go:build bench

package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/clusters/embedded"
	"github.com/shakedown/shakedown/framework/workload"
	"github.com/shakedown/shakedown/internal/openstack/keystone"
	"github.com/shakedown/shakedown/internal/openstack/standin"
)

// BenchmarkVirtual fills ten instances with 500 pods. Its yardstick is as many pods on the
// embedded cluster's simulated nodes, which costs Kubernetes about the same and has no cloud.
func BenchmarkVirtual(b *testing.B) {
	const instances, pods, quiet = 10, 500, 30 * time.Second
	g, ctx := NewWithT(b), b.Context()
	g.SetDefaultEventuallyTimeout(10 * time.Minute)
	g.SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	cloud, err := standin.Start(ctx, standin.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = cloud.Close() }()
	cloudsFile := filepath.Join(b.TempDir(), "clouds.yaml")
	g.Expect(cloud.WriteClouds(cloudsFile)).To(Succeed())
	cluster, err := embedded.Start(ctx, embedded.Options{Options: clusters.Options{Timing: "default"}})
	g.Expect(err).NotTo(HaveOccurred())
	client := kubernetes.NewForConfigOrDie(cluster.Info().Config)

	var processes []*exec.Cmd
	for i := range instances {
		process := exec.CommandContext(ctx, tool("shakedown"), "virtual-kubelet", "--nodename", fmt.Sprint("virtual-", i), "--kubeconfig", cluster.Info().Kubeconfig)
		process.Env = []string{"OS_CLIENT_CONFIG_FILE=" + cloudsFile, "OS_CLOUD=" + standin.Cloud}
		g.Expect(process.Start()).To(Succeed())
		processes = append(processes, process)
	}
	g.Eventually(client.CoreV1().Nodes().List).WithArguments(ctx, metav1.ListOptions{}).Should(
		HaveField("Items", SatisfyAll(HaveLen(instances), HaveEach(HaveField("Spec.Taints", HaveLen(1))))))

	// The wait is the measurement: a first one to come to rest, and a second to count in.
	requestsAMinute := func() float64 {
		<-time.After(quiet / 2)
		before := cloud.Requests(keystone.Zun)
		<-time.After(quiet)
		return float64(cloud.Requests(keystone.Zun)-before) / quiet.Minutes()
	}
	empty := requestsAMinute()
	virtual := timeToReady(b, client, workload.New("virtual", workload.Replicas(pods), workload.Virtual()))
	full := requestsAMinute()
	var peak, private float64
	for _, process := range processes {
		peak, private = max(peak, memory(process.Process.Pid, "VmHWM")), max(private, memory(process.Process.Pid, "RssAnon"))
		g.Expect(process.Process.Kill()).To(Succeed())
		_ = process.Wait()
	}
	g.Expect(cluster.Close(ctx)).To(Succeed())

	simulated := timeOnSimulatedNodes(b, pods)

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(virtual, "ready-s")
	b.ReportMetric(simulated, "simulated-s")
	b.ReportMetric(virtual/simulated, "ready/simulated")
	b.ReportMetric(empty, "zun-requests/min-empty")
	b.ReportMetric(full, "zun-requests/min")
	b.ReportMetric(peak/1e6, "instance-MB")
	b.ReportMetric(private/1e6, "instance-private-MB")
}

func timeOnSimulatedNodes(b *testing.B, pods int) float64 {
	b.Helper()
	g := NewWithT(b)
	cluster, err := embedded.Start(b.Context(), embedded.Options{Options: clusters.Options{Timing: "default"}})
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = cluster.Close(b.Context()) }()
	client := kubernetes.NewForConfigOrDie(cluster.Info().Config)
	nodes, err := cluster.Lend(b.Context())
	g.Expect(err).NotTo(HaveOccurred())
	room := fmt.Appendf(nil, `{"status": {"allocatable": {"pods": "%d", "cpu": "100"}}}`, pods)
	for _, node := range nodes.Workers {
		g.Expect(client.CoreV1().Nodes().PatchStatus(b.Context(), node, room)).Error().NotTo(HaveOccurred())
	}
	return timeToReady(b, client, workload.New("simulated", workload.Replicas(pods)))
}

func timeToReady(b *testing.B, client kubernetes.Interface, definition workload.Definition) float64 {
	b.Helper()
	g, deployments := NewWithT(b), client.AppsV1().Deployments(metav1.NamespaceDefault)
	began := time.Now()
	g.Expect(deployments.Create(b.Context(), &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: definition.Name}, Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(definition.Replicas)), Selector: &metav1.LabelSelector{MatchLabels: definition.Labels()},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: definition.Labels()}, Spec: definition.Pod},
	}}, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	g.Eventually(deployments.Get, 10*time.Minute, 100*time.Millisecond).WithArguments(b.Context(), definition.Name, metav1.GetOptions{}).
		Should(HaveField("Status.ReadyReplicas", BeEquivalentTo(definition.Replicas)))
	return time.Since(began).Seconds()
}
