//go:build linux && differential

package differential

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// An edit breaks one line of a source file. The product has no switch for misbehaving.
type edit struct{ file, old, broken string }

// withoutAdmission switches off the twin's admission plugins that can refuse a pod.
var withoutAdmission = edit{
	file:   "internal/rehearsal/twin/settings.go",
	old:    `slices.Concat(disabled, unsupported)`,
	broken: `slices.Concat(disabled, unsupported, model.AdmissionPlugins)`,
}

// buildWith compiles the binary with the edit laid over its source.
func buildWith(t *testing.T, e edit) string {
	t.Helper()
	g, folder := NewWithT(t), t.TempDir()
	path, err := filepath.Abs(filepath.Join("../..", e.file))
	g.Expect(err).NotTo(HaveOccurred())
	source, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(strings.Count(string(source), e.old)).To(Equal(1), "want %q once in %s", e.old, e.file)

	edited, overlayFile, broken := filepath.Join(folder, "edited"), filepath.Join(folder, "overlay.json"), filepath.Join(folder, "shakedown")
	g.Expect(os.WriteFile(edited, []byte(strings.Replace(string(source), e.old, e.broken, 1)), 0o644)).To(Succeed())
	overlay, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{path: edited}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(overlayFile, overlay, 0o644)).To(Succeed())
	output, err := exec.CommandContext(t.Context(), "go", "build", "-overlay", overlayFile, "-ldflags", "-s -w", "-o", broken, mainPackage).CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)
	return broken
}

// TestStoredClusters shows that the real binary is right about the same cluster.
func TestATwinWithoutAdmissionGivesAFalseGo(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	c, err := readCluster("testdata/quota-below-usage.json")
	g.Expect(err).NotTo(HaveOccurred())
	result := compare(t, buildWith(t, withoutAdmission), c)
	g.Expect(result.verdict).To(Equal(falseGo), result.String())
	g.Expect(string(result.observed)).To(ContainSubstring("exceeded quota"))
	g.Expect(tally{0: result.outcome}.excesses()).NotTo(BeEmpty())
}
