//go:build bench

// Package bench measures shakedown beside its yardsticks, in one run. See hack/bench/run.
package bench

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/shakedown/shakedown/clusters/embedded"
	"github.com/shakedown/shakedown/clusters/kind"
	"github.com/shakedown/shakedown/internal/controlplane/binaries"
)

const startups = 5

// BenchmarkStartup takes turns between the two, and stops both clocks on the same evidence:
// the controller manager has made the default service account.
func BenchmarkStartup(b *testing.B) {
	g := NewWithT(b)
	var ours, theirs, theirCommand []float64
	for range startups {
		began := time.Now()
		cluster, err := embedded.Start(b.Context(), embedded.Options{})
		g.Expect(err).NotTo(HaveOccurred())
		ours = append(ours, time.Since(began).Seconds())
		g.Expect(cluster.Close(b.Context())).To(Succeed())

		returned, working := startKwokctl(b)
		theirCommand, theirs = append(theirCommand, returned), append(theirs, working)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours), "embedded-s")
	b.ReportMetric(median(theirs), "kwokctl-s")
	b.ReportMetric(median(theirCommand), "kwokctl-returns-s")
	b.ReportMetric(median(ours)/median(theirs), "embedded/kwokctl")
}

func startKwokctl(b *testing.B) (returned, working float64) {
	b.Helper()
	g := NewWithT(b)
	programs, err := binaries.ControlPlane(b.Context(), "", "", func(string) {})
	g.Expect(err).NotTo(HaveOccurred())
	home := b.TempDir()
	kubeconfig := filepath.Join(home, "kubeconfig")
	kwokctl := func(args ...string) {
		command := exec.CommandContext(b.Context(), tool("kwokctl"), append(args, "--kubeconfig", kubeconfig)...)
		command.Env = append(os.Environ(), "KWOK_WORKDIR="+home, "KWOK_KUBE_VERSION="+programs.Release.String())
		output, err := command.CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "%s", output)
	}
	defer kwokctl("delete", "cluster")

	began := time.Now()
	kwokctl("create", "cluster", "--runtime", "binary",
		// With no route out, the API server has no address but loopback.
		"--extra-args", "kube-apiserver=advertise-address=127.0.0.1", "--extra-args", "kube-apiserver=endpoint-reconciler-type=none",
		"--etcd-binary", tool("etcd"), "--kwok-controller-binary", tool("kwok"),
		"--kube-apiserver-binary", programs.Path(binaries.APIServer),
		"--kube-controller-manager-binary", programs.Path(binaries.ControllerManager),
		"--kube-scheduler-binary", programs.Path(binaries.Scheduler))
	returned = time.Since(began).Seconds()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	g.Expect(err).NotTo(HaveOccurred())
	config.QPS = -1
	accounts := kubernetes.NewForConfigOrDie(config).CoreV1().ServiceAccounts(metav1.NamespaceDefault)
	g.Eventually(accounts.Get, time.Minute, 25*time.Millisecond).WithArguments(b.Context(), "default", metav1.GetOptions{}).ShouldNot(BeNil())
	return returned, time.Since(began).Seconds()
}

// BenchmarkRuns times whole runs, start-up and clean-up included, against creating one kind cluster.
func BenchmarkRuns(b *testing.B) {
	g := NewWithT(b)
	image := os.Getenv("SHAKEDOWN_NODE_IMAGE")
	began := time.Now()
	cluster, err := kind.Start(b.Context(), kind.Options{NodeImage: image})
	g.Expect(err).NotTo(HaveOccurred())
	creation := time.Since(began).Seconds()
	g.Expect(cluster.Close(b.Context())).To(Succeed())

	run := func(name, labels string, cluster ...string) {
		b.Run(name, func(b *testing.B) {
			peak, args := 0.0, append([]string{"run", "--label-filter", labels, "--out", b.TempDir()}, cluster...)
			seconds := timeCommand(b, func(runner int) { peak = max(peak, gigabytes(runner)) }, args...)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(seconds, "s")
			b.ReportMetric(creation, "creation-s")
			b.ReportMetric(seconds/creation, "creations")
			b.ReportMetric(peak, "GB")
		})
	}
	const core = "!openstack && !chaos"
	run("all", "", "--cluster", "embedded")
	run("core", core, "--cluster", "embedded")
	run("kind", core, "--node-image", image)
}

func timeCommand(b *testing.B, everySecond func(runner int), args ...string) float64 {
	b.Helper()
	var output bytes.Buffer
	command := exec.CommandContext(b.Context(), tool("shakedown"), args...)
	command.Stdout, command.Stderr = &output, &output
	began := time.Now()
	NewWithT(b).Expect(command.Start()).To(Succeed())
	exited := make(chan error)
	go func() { exited <- command.Wait() }()
	for {
		select {
		case err := <-exited:
			NewWithT(b).Expect(err).NotTo(HaveOccurred(), "%s", &output)
			return time.Since(began).Seconds()
		case <-time.After(time.Second):
			everySecond(command.Process.Pid)
		}
	}
}

// memory returns a field of a process's status, in bytes.
func memory(process int, field string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process))
	match := regexp.MustCompile(field + `:\s+(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0 // it has ended
	}
	kibibytes, _ := strconv.ParseFloat(string(match[1]), 64)
	return kibibytes * 1024
}

// gigabytes sums the resident memory of a process and its descendants. Shared pages count in each.
func gigabytes(process int) (total float64) {
	total = memory(process, "VmRSS") / 1e9
	children, _ := exec.CommandContext(context.Background(), "pgrep", "--parent", strconv.Itoa(process)).Output()
	for child := range strings.FieldsSeq(string(children)) {
		id, _ := strconv.Atoi(child)
		total += gigabytes(id)
	}
	return total
}

func tool(name string) string { return filepath.Join(os.Getenv("BENCH_TOOLS"), name) }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
