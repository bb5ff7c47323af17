package rehearsal

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/controlplane/binaries"
	"github.com/shakedown/shakedown/internal/snapshot"
)

func TestTheChoiceOfAPatchIsSaid(t *testing.T) {
	g := NewWithT(t)
	emptySite := httptest.NewServer(http.NotFoundHandler())
	defer emptySite.Close()
	cache := t.TempDir()
	t.Setenv("SHAKEDOWN_MIRROR", emptySite.URL)
	t.Setenv("SHAKEDOWN_CACHE", cache)
	t.Setenv("PATH", "")
	folder := filepath.Join(cache, "kubernetes", "v1.34.3-"+runtime.GOARCH)
	g.Expect(os.MkdirAll(folder, 0o755)).To(Succeed())
	for _, program := range []string{binaries.APIServer, binaries.ControllerManager, binaries.Scheduler} {
		g.Expect(os.WriteFile(filepath.Join(folder, program), []byte("#!/bin/sh\necho Kubernetes v1.34.3"), 0o755)).To(Succeed())
	}
	const (
		newest = "Kubernetes v1.34.3 is taken: the newest patch of 1.34 that is available"
		older  = "v1.34.3 is older than the cluster's own v1.34.8, so this rehearses no upgrade to a newer release"
	)
	for _, each := range []struct {
		own, to, folder, wantTo string
		notes                   []string
	}{
		{own: "v1.33.4", to: "1.34.3", wantTo: "v1.34.3"},
		{own: "v1.33.4", to: "1.34.3-gke.100", wantTo: "v1.34.3"},
		{own: "v1.33.4", to: "1.34", wantTo: "v1.34.3", notes: []string{newest}},
		{own: "v1.33.4", to: "1.34", folder: folder, wantTo: "v1.34.3", notes: []string{"Kubernetes v1.34.3 is taken for v1.34, since --binaries holds it"}},
		{own: "v1.34.8-eks-ce1d5eb", to: "1.34", wantTo: "v1.34.3", notes: []string{newest, older}},
		{own: "v1.34.8", to: "1.34.3", wantTo: "v1.34.3", notes: []string{older}},
		{own: "v1.34.8", wantTo: "v1.34.8", notes: []string{"the twin runs v1.34.3 in place of v1.34.8"}},
		{own: "v1.33.4", to: "1.34.5+k3s1", wantTo: "v1.34.3", notes: []string{
			"Kubernetes v1.34.5 is not available, so v1.34.3 is taken: the newest patch of 1.34 that is",
		}},
	} {
		var said []string
		source := &snapshot.Snapshot{}
		source.Version = each.own
		chosen, err := chooseReleases(t.Context(), source, Options{To: each.to, Binaries: each.folder}, func(line string) { said = append(said, line) })
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(chosen.to).To(Equal(each.wantTo))
		g.Expect(chosen.notes).To(Equal(each.notes))
		g.Expect(said).To(ContainElements(each.notes))
	}
}
