//go:build linux && install

package test

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/controlplane/binaries"
	"github.com/shakedown/shakedown/internal/testsupport/sample"
)

// installTag is given to the commit in a clone, and must be the version that the program tells.
// The clone gets no other, since Go would take a release's higher one.
const installTag = "v0.999.0"

// install clones this repository by its URL, and runs a script in the clone. That must put the program in $TARGET.
func install(t *testing.T, script string) string {
	t.Helper()
	root, _ := filepath.Abs("..")
	target := t.TempDir()
	command := exec.CommandContext(t.Context(), "sh", "-exc", `git clone --quiet --no-tags "$URL" . && git tag `+installTag+"\n"+script)
	command.Dir, command.Stdout, command.Stderr = t.TempDir(), t.Output(), t.Output()
	// Some machines have told Go not to read the tag.
	command.Env = append(os.Environ(), "URL=file://"+root, "TARGET="+target, "GOFLAGS="+os.Getenv("GOFLAGS")+" -buildvcs=auto")
	NewWithT(t).Expect(command.Run()).To(Succeed())
	return filepath.Join(target, "shakedown")
}

// downloadSite serves the programs in this machine's cache as the official site would.
func downloadSite(t *testing.T) string {
	t.Helper()
	programs, err := binaries.ControlPlane(t.Context(), "", "", func(string) {})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, checksum := strings.CutSuffix(path.Base(r.URL.Path), ".sha256")
		switch content, err := os.ReadFile(programs.Path(name)); {
		case err != nil:
			http.NotFound(w, r)
		case checksum:
			_, _ = fmt.Fprintf(w, "%x", sha256.Sum256(content))
		default:
			_, _ = w.Write(content)
		}
	}))
	t.Cleanup(site.Close)
	return site.URL
}

// doesItsJob gives the program a user who is not root, an empty home, and no other program.
func doesItsJob(t *testing.T, installed string) {
	t.Helper()
	home := prepare(t).withoutRoot().work
	site := downloadSite(t)
	newcomer := func(i *invocation) *invocation {
		i.command.Path, i.command.Args[0] = installed, "shakedown"
		i.command.Env = []string{"HOME=" + home, "TMPDIR=" + i.tmp, "PATH=", "SHAKEDOWN_MIRROR=" + site}
		return i.withoutRoot().start()
	}
	g := NewWithT(t)
	g.Expect(newcomer(prepare(t, "version")).exits(0).stdout()).To(HavePrefix("shakedown " + installTag + " ("))
	g.Expect(newcomer(prepare(t, "doctor")).exits(0).stdout()).To(MatchRegexp("embedded +yes .*will be downloaded"))

	run := newcomer(prepare(t, "run", "--focus", "^(drain/evict|virtual/taint)$", "--procs", "1")).exits(0)
	g.Expect(run.report().Tool).To(Equal(installTag))
	g.Expect(run.artifact("summary.md")).To(ContainSubstring("2 passed, 0 failed, 0 skipped"))
	g.Expect(run.artifact("report.html")).To(ContainSubstring("drain/evict"))

	stalling := oneWorkload(safe(func(w *sample.Workload) {
		w.On, w.Apart, w.Budget = []int{1, 2, 3}, true, sample.Budget{MinAvailable: 3}
	}))
	g.Expect(newcomer(rehearse(t, stalling, "upgrade")).exits(1).report().Findings).To(ContainElement(is("drain-stalls", "Deployment/shop/app")))
}

func TestInstalledFromAnArchive(t *testing.T) {
	installed := install(t, fmt.Sprintf(`make dist PLATFORMS=linux/%s
		cd dist
		sha256sum --check checksums.txt
		tar -xzf shakedown_linux_%[1]s.tar.gz -C "$TARGET"`, runtime.GOARCH))
	g := NewWithT(t)
	g.Expect(filepath.Join(filepath.Dir(installed), "docs/existing-roles.yaml")).To(BeARegularFile())
	file, err := elf.Open(installed)
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = file.Close() }()
	g.Expect(file.Progs).NotTo(ContainElement(HaveField("Type", elf.PT_INTERP)), "want it static")
	doesItsJob(t, installed)
}

func TestInstalledByGo(t *testing.T) {
	doesItsJob(t, install(t, `GOBIN=$TARGET go install ./cmd/shakedown`))
}
