//go:build linux

package test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/shakedown/shakedown/internal/controlplane/release"
	"github.com/shakedown/shakedown/reports"
)

func TestAPassingRunNeedsNoRootAndNoEngine(t *testing.T) {
	i := prepare(t, "run", "--focus", "^(taint/no-execute|placement/defaults|node/sweep)$", "--procs", "2", "--seed", "7")
	i.withOwnCache().withoutRoot().withEnv("PATH=", "KIND_EXPERIMENTAL_PROVIDER=").start().exits(0)

	i.Expect(i.stdout()).To(SatisfyAll(
		HavePrefix("cluster: embedded, since there is no container engine"),
		MatchRegexp(`taint/no-execute +eviction .* 0s to slack 2s`),
		HaveSuffix("2 passed, 0 failed, 1 skipped\n"),
		Not(ContainSubstring("\x1b")),
	))
	i.Expect(i.report()).To(SatisfyAll(
		HaveField("Verdict", reports.Pass),
		HaveField("Seed", int64(7)),
		HaveField("Cluster.Version", "v"+release.Default),
		HaveField("Specs", HaveExactElements(
			HaveField("Reason", "needs kubelet"),
			HaveField("Verdict", reports.Pass),
			HaveField("Measurements", HaveLen(5)),
		)),
	))
	i.Expect(i.artifact("junit.xml")).To(ContainSubstring(`tests="3" failures="0" errors="0" skipped="1"`))
	i.Expect(i.history()).To(ContainElement(
		HaveField("Fault", SatisfyAll(Not(BeNil()), HaveField("Name", HaveSuffix(":NoExecute"))))))
	i.Expect(i.artifact("summary.md")).To(HavePrefix("# shakedown: PASS\n"))
	i.Expect(i.artifact("report.html")).To(ContainSubstring("taint/no-execute"))
	i.Expect(i.artifact("logs/cluster-2/kube-scheduler.log")).NotTo(BeEmpty())
}

func TestARunInWhichNothingRanIsNoPass(t *testing.T) {
	i := onEmbedded(t, "--label-filter", "kubelet", "--procs", "1").start().exits(3)
	i.Expect(i.report().Problems).To(ConsistOf(HavePrefix("nothing ran")))
}

func TestAKeptClusterIsPrivateAndStaysUntilCtrlC(t *testing.T) {
	i := onEmbedded(t, "--keep", "--focus", "taint/identity").start()
	kubeconfig, client := i.keptKubeconfig()
	i.Expect(client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})).To(HaveField("Items", HaveLen(3)))
	i.Expect(os.Stat(filepath.Dir(kubeconfig))).To(HaveField("Mode()", fs.ModeDir|0o700))
	i.Expect(i.listeners()).To(HaveEach(HavePrefix("0100007F:")), "want only 127.0.0.1")

	file, err := clientcmd.LoadFromFile(kubeconfig)
	i.Expect(err).NotTo(HaveOccurred())
	i.pressCtrlC().exits(0).keepsSecret(file.AuthInfos["shakedown"].Token)
}

// listeners returns the addresses that the invocation's processes listen on, as /proc spells them.
func (i *invocation) listeners() []string {
	sockets := map[string]bool{}
	for id := range i.processes() {
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", id))
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(descriptor)
			sockets[target] = true
		}
	}
	const address, state, inode, listening = 1, 3, 9, "0A"
	var addresses []string
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		content, _ := os.ReadFile(table)
		for line := range strings.Lines(string(content)) {
			if fields := strings.Fields(line); fields[state] == listening && sockets["socket:["+fields[inode]+"]"] {
				addresses = append(addresses, fields[address])
			}
		}
	}
	return addresses
}
