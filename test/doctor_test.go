//go:build linux

package test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestDoctorSaysWhatCanRunAndHowToGetTheRest(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if matched, _ := filepath.Match("/v1.31.4/bin/linux/*/kube-apiserver.sha256", r.URL.Path); !matched {
			http.NotFound(w, r)
		}
	}))
	defer site.Close()
	bare := func(t *testing.T, args ...string) *invocation {
		t.Helper()
		return prepare(t, append([]string{"doctor"}, args...)...).
			withEnv("PATH=", "KIND_EXPERIMENTAL_PROVIDER=", "KUBECONFIG=config", "SHAKEDOWN_CACHE=cache", "SHAKEDOWN_MIRROR="+site.URL)
	}
	says := func(i *invocation, code int, patterns ...string) {
		i.t.Helper()
		for _, pattern := range patterns {
			i.Expect(i.exits(code).stdout()).To(MatchRegexp(pattern))
		}
	}
	t.Run("with nothing", func(t *testing.T) {
		says(bare(t).start(), 1, `embedded +no .*install micromamba`, `kind +no .*\n.*install or start Docker or Podman`, `rehearse +no`, `existing +no`)
	})
	t.Run("with a site that has the release, and a kubeconfig", func(t *testing.T) {
		i := bare(t, "--kubernetes", "1.31.4").withFile("config", twoContexts).start()
		says(i, 0, `embedded +yes .*will be downloaded.*\n +> shakedown run --cluster embedded --kubernetes 1.31.4\n`, `rehearse +yes`,
			`existing +yes .*2 contexts`)
	})
	t.Run("with the programs in the cache", func(t *testing.T) {
		says(bare(t).withOwnCache().start(), 0, `embedded +yes .* is in /`)
	})
	t.Run("with programs in the cache that do not run", func(t *testing.T) {
		i := bare(t).withOwnCache()
		servers, _ := filepath.Glob(filepath.Join(i.work, "cache/kubernetes/*/kube-apiserver"))
		i.Expect(os.Chmod(servers[0], 0o644)).To(Succeed())
		says(i.start(), 1, `embedded +no .*do not run: remove that folder`)
	})
	t.Run("with no temporary folder", func(t *testing.T) {
		says(bare(t, "--kubernetes", "1.31.4").withEnv("TMPDIR=nowhere").start(), 1, `embedded +no .*nowhere`)
	})
}
