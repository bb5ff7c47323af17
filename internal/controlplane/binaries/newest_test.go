package binaries

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// stable makes the download site name a patch as the newest of 1.30. It has the programs of 1.30.3 only.
func stable(text string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		asked := text != "" && r.URL.Path == "/stable-1.30.txt"
		if asked {
			_, _ = io.WriteString(w, text)
		}
		return asked
	}
}

func putInCache(g *WithT, version string, programs ...string) string {
	folder := filepath.Join(os.Getenv(cacheVariable), "kubernetes", "v"+version+"-"+runtime.GOARCH)
	g.Expect(os.MkdirAll(folder, 0o755)).To(Succeed())
	for _, program := range programs {
		g.Expect(os.WriteFile(filepath.Join(folder, program), []byte(script(version)), 0o755)).To(Succeed())
	}
	return folder
}

// putCondaOnPath adds a client that answers a search with the text, and installs 1.30.10 only.
func putCondaOnPath(g *WithT, answer string) {
	client := `#!/bin/sh
case "$*" in
search*kubernetes-server=1.30) echo '` + answer + `' ;;
create*==1.30.10) while [ "$1" != --prefix ]; do shift; done
  /bin/mkdir -p "$2/bin"; for p in ` + strings.Join(controlPlane, " ") + `; do : >"$2/bin/$p"; done ;;
*) exit 1 ;;
esac`
	g.Expect(os.WriteFile(filepath.Join(os.Getenv("PATH"), "mamba"), []byte(client), 0o755)).To(Succeed())
}

func TestTheNewestPatchThatCanBeHadIsTaken(t *testing.T) {
	const (
		packages   = `[{"version": "1.30.9"}, {"version": "1.30.10"}, {"version": "1.30.0"}]`
		micromamba = `{"query": {"type": "search"}, "result": {"msg": "", "pkgs": ` + packages + `}}`
		conda      = `{"kubernetes-server": ` + packages + `}`
	)
	for name, each := range map[string]struct{ asked, cached, conda, stable, want string }{
		"from the site":               {asked: "1.30", cached: "1.30.1", stable: "v1.30.3\n", want: "1.30.3"},
		"from micromamba":             {asked: "v1.30", conda: micromamba, stable: "v1.30.3", want: "1.30.10"},
		"from conda":                  {asked: "1.30", conda: conda, want: "1.30.10"},
		"from the cache":              {asked: "1.30", cached: "1.30.11", conda: conda, stable: "v1.30.3", want: "1.30.11"},
		"the site lacks its newest":   {asked: "1.30", cached: "1.30.1", stable: "v1.30.14", want: "1.30.1"},
		"the site names another":      {asked: "1.30", cached: "1.30.1", stable: "v1.31.4", want: "1.30.1"},
		"conda prints something else": {asked: "1.30", conda: "warning", stable: "v1.30.3", want: "1.30.3"},
		"a vendor's patch":            {asked: "v1.30.3-eks-ce1d5eb", cached: "1.30.11", want: "1.30.3"},
		"a vendor's missing patch":    {asked: "v1.30.7+k3s1", stable: "v1.30.3", want: "1.30.3"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			site(t, stable(each.stable))
			putInCache(g, "1.31.4", controlPlane...)
			putInCache(g, "1.30.20-rc.1", controlPlane...)
			putInCache(g, "1.30.21", "kubectl")
			if each.cached != "" {
				putInCache(g, each.cached, controlPlane...)
			}
			if each.conda != "" {
				putCondaOnPath(g, each.conda)
			}
			g.Expect(ControlPlane(t.Context(), each.asked, "", quiet)).To(HaveField("Release.Number()", each.want))
		})
	}
}

func TestNoOtherReleaseIsTakenInPlaceOfOneThatCannotBeHad(t *testing.T) {
	g := NewWithT(t)
	site(t, stable("v1.30.3"))
	g.Expect(ControlPlane(t.Context(), "1.30.7", "", quiet)).Error().To(MatchError(ContainSubstring("cannot get Kubernetes v1.30.7")))
	g.Expect(ControlPlane(t.Context(), "1.34", "", quiet)).Error().To(MatchError(SatisfyAll(
		ContainSubstring("cannot get Kubernetes v1.34 "), ContainSubstring("stable-1.34.txt"), Not(ContainSubstring("hunter2")))))
}

func TestANamedFolderMayHoldAnyPatchOfAMinorRelease(t *testing.T) {
	g := NewWithT(t)
	site(t, stable("v1.30.3"))
	folder := putInCache(g, "1.30.1", controlPlane...)
	g.Expect(ControlPlane(t.Context(), "1.30", folder, quiet)).To(HaveField("Release.Number()", "1.30.1"))
	g.Expect(ControlPlane(t.Context(), "1.31", folder, quiet)).Error().To(MatchError(ContainSubstring("v1.30.1, not v1.31")))
}
