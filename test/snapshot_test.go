//go:build linux

package test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/shakedown/shakedown/clusters/embedded"
	"github.com/shakedown/shakedown/internal/snapshot"
)

// snapshotOfFakeServer prepares "shakedown snapshot" with a kubeconfig that leads to the handler.
func snapshotOfFakeServer(t *testing.T, handler http.HandlerFunc, args ...string) *invocation {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	const kubeconfig = "{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q}}]}"
	return prepare(t, append([]string{"snapshot"}, args...)...).withFile("config", fmt.Sprintf(kubeconfig, server.URL)).withEnv("KUBECONFIG=config")
}

func TestSnapshotWritesAFileThatReadsBack(t *testing.T) {
	g := NewWithT(t)
	cluster, err := embedded.Start(t.Context(), embedded.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = cluster.Close(t.Context()) })
	g.Expect(cluster.Lend(t.Context())).Error().NotTo(HaveOccurred())
	kubeconfig := cluster.Info().Kubeconfig
	loaded, err := clientcmd.LoadFromFile(kubeconfig)
	g.Expect(err).NotTo(HaveOccurred())
	summary := fmt.Sprintf(": Kubernetes %s, nodes: 3, pods: 0, PodDisruptionBudgets: 0\n", cluster.Info().Version)

	toFile := prepare(t, "snapshot", "--kubeconfig", kubeconfig, "--context", loaded.CurrentContext, "-o", "my cluster.json.gz").start().exits(0)
	g.Expect(toFile.stdout()).To(Equal("Wrote my cluster.json.gz" + summary))
	g.Expect(os.ReadDir(toFile.work)).To(HaveLen(1))
	g.Expect(snapshot.Read(t.Context(), []string{toFile.work}, nil)).To(HaveField("Nodes", HaveLen(3)))

	piped := prepare(t, "snapshot", "--kubeconfig", kubeconfig, "-o", "-").start().exits(0)
	g.Expect(string(piped.session.Err.Contents())).To(Equal("Wrote standard output" + summary))
	g.Expect(snapshot.Read(t.Context(), []string{"-"}, bytes.NewReader(piped.session.Out.Contents()))).To(HaveField("Nodes", HaveLen(3)))
}

func TestSnapshotRefusesBeforeItAsksTheCluster(t *testing.T) {
	for args, want := range map[string]string{
		"":                             "name the file to write with -o",
		"-o .":                         "cannot write .: it is a folder",
		"-o absent/a.json":             "cannot write absent/a.json: no such file or directory",
		"-o config/a.json":             "cannot write config/a.json: not a directory",
		"-o a.json extra":              `unexpected argument "extra"`,
		"-o a.json --context absent":   "absent",
		"-o a.json --kubeconfig other": "reading the kubeconfig: stat other",
		"-o a --kubeconfig /dev/null":  "no cluster is chosen",
	} {
		var asked atomic.Bool
		i := snapshotOfFakeServer(t, func(http.ResponseWriter, *http.Request) { asked.Store(true) }, strings.Fields(args)...).start().exits(2)
		i.Expect(string(i.session.Err.Contents())).To(ContainSubstring(want))
		i.Expect(asked.Load()).To(BeFalse())
		i.Expect(os.ReadDir(i.work)).To(HaveLen(1))
	}
}

func TestSnapshotSaysWhatItCouldNotList(t *testing.T) {
	answers := map[string]string{"/api/v1/nodes": `{"kind": "NodeList"}`, "/api/v1/pods": `{"kind": "PodList"}`}
	i := snapshotOfFakeServer(t, func(w http.ResponseWriter, request *http.Request) {
		body, allowed := answers[request.URL.Path]
		if !allowed {
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = fmt.Fprint(w, body)
	}, "-o", "a.json").start().exits(0)
	i.Expect(string(i.session.Err.Contents())).To(MatchRegexp(`^Not allowed to list: CSIDriver, .*PodDisruptionBudget`))
}

func TestAnInterruptedSnapshotLeavesTheEarlierFile(t *testing.T) {
	var asked atomic.Bool
	i := snapshotOfFakeServer(t, func(_ http.ResponseWriter, request *http.Request) {
		asked.Store(true)
		<-request.Context().Done()
	}, "-o", "a.json").withFile("a.json", "earlier").start()
	i.Eventually(asked.Load).Should(BeTrue())
	i.pressCtrlC().exits(130)
	i.Expect(os.ReadFile(filepath.Join(i.work, "a.json"))).To(BeEquivalentTo("earlier"))
	i.Expect(os.ReadDir(i.work)).To(HaveLen(2))
}
