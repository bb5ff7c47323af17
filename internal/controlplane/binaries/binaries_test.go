package binaries

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
)

const version = "1.30.3"

func script(version string) string { return "#!/bin/sh\necho Kubernetes v" + version + "\n" }

func quiet(string) {}

// site stands in for the download site, with an empty cache and no conda client. It counts the programs served.
func site(t *testing.T, handle func(http.ResponseWriter, *http.Request) bool) *atomic.Int32 {
	t.Helper()
	var served atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case handle != nil && handle(w, r):
		case path.Dir(r.URL.Path) != "/v"+version+"/bin/linux/"+runtime.GOARCH:
			http.NotFound(w, r)
		case path.Ext(r.URL.Path) == ".sha256":
			_, _ = fmt.Fprintf(w, "%x", sha256.Sum256([]byte(script(version))))
		default:
			served.Add(1)
			_, _ = io.WriteString(w, script(version))
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv(mirrorVariable, strings.Replace(server.URL, "//", "//user:hunter2@", 1))
	t.Setenv(cacheVariable, t.TempDir())
	t.Setenv("PATH", t.TempDir())
	return &served
}

func TestRunsThatShareACacheDownloadOnce(t *testing.T) {
	g := NewWithT(t)
	served := site(t, nil)
	progress, results := make(chan string, 100), make(chan error, 4)
	for range cap(results) {
		go func() {
			_, err := ControlPlane(t.Context(), version, "", func(line string) { progress <- line })
			results <- err
		}()
	}
	for range cap(results) {
		g.Expect(<-results).To(Succeed())
	}
	set, err := ControlPlane(t.Context(), version, "", quiet)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(inspect(t.Context(), set.Folder)).To(HaveField("Release.Number()", version))
	g.Expect(served.Load()).To(BeEquivalentTo(len(controlPlane)))
	g.Eventually(progress).Should(Receive(HavePrefix("downloading kube-scheduler v1.30.3: 100%")))
}

func TestABadDownloadIsRefusedAndLeavesNothing(t *testing.T) {
	for want, serve := range map[string]func(http.ResponseWriter){
		"SHA-256":        func(w http.ResponseWriter) { _, _ = io.WriteString(w, "something else") },
		"404":            func(w http.ResponseWriter) { w.WriteHeader(http.StatusNotFound) },
		"over the limit": func(w http.ResponseWriter) { w.Header().Set("Content-Length", "2000000000") },
		"unexpected EOF": func(w http.ResponseWriter) { w.Header().Set("Content-Length", "1000") },
	} {
		t.Run(want, func(t *testing.T) {
			g := NewWithT(t)
			site(t, func(w http.ResponseWriter, r *http.Request) bool {
				spoiled := path.Base(r.URL.Path) == Scheduler
				if spoiled {
					serve(w)
				}
				return spoiled
			})
			g.Expect(ControlPlane(t.Context(), version, "", quiet)).Error().To(MatchError(SatisfyAll(
				ContainSubstring(want), ContainSubstring("--binaries"), Not(ContainSubstring("hunter2")))))
			g.Expect(filepath.Glob(filepath.Join(os.Getenv(cacheVariable), "*", "*", "*"))).To(BeEmpty())
		})
	}
}

func TestCondaComesBeforeTheDownload(t *testing.T) {
	installs := `while [ "$1" != --prefix ]; do shift; done; /bin/mkdir -p "$2/bin"; for p in ` + strings.Join(controlPlane, " ") + `; do : >"$2/bin/$p"; done`
	for client, downloads := range map[string]int{installs: 0, "exit 1": len(controlPlane)} {
		g := NewWithT(t)
		served := site(t, nil)
		g.Expect(os.WriteFile(filepath.Join(os.Getenv("PATH"), "mamba"), []byte("#!/bin/sh\n"+client), 0o755)).To(Succeed())
		set, err := ControlPlane(t.Context(), version, "", quiet)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(set.missing(controlPlane)).To(BeEmpty())
		g.Expect(served.Load()).To(BeEquivalentTo(downloads))
	}
}

func TestANamedFolderComesFirstAndIsChecked(t *testing.T) {
	g := NewWithT(t)
	served := site(t, nil)
	folder := t.TempDir()
	put := func(program, version string) {
		g.Expect(os.WriteFile(filepath.Join(folder, program), []byte(script(version)), 0o755)).To(Succeed())
	}
	put(APIServer, "1.29.4")
	put(ControllerManager, "1.29.4")
	g.Expect(ControlPlane(t.Context(), "", folder, quiet)).Error().To(MatchError(ContainSubstring("cannot run kube-scheduler")))
	put(Scheduler, "1.31.4")
	g.Expect(ControlPlane(t.Context(), "", folder, quiet)).Error().To(MatchError(ContainSubstring("mixes releases")))
	put(Scheduler, "1.29.4")
	g.Expect(ControlPlane(t.Context(), "", folder, quiet)).To(HaveField("Release.Number()", "1.29.4"))
	g.Expect(ControlPlane(t.Context(), version, folder, quiet)).Error().To(MatchError(ContainSubstring("v1.29.4, not v1.30.3")))
	g.Expect(served.Load()).To(BeZero())
}

func TestOtherSystemsArePointedToKind(t *testing.T) {
	NewWithT(t).Expect(supported("darwin")).To(MatchError(ContainSubstring("--cluster kind")))
}
