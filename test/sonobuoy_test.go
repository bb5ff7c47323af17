//go:build linux

package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestSonobuoyIsToldOfARefusal(t *testing.T) {
	definition := documented[plugin](NewWithT(t), "sonobuoy.yaml", 0)
	NewWithT(t).Expect(definition.Config).To(SatisfyAll(HaveField("ResultFormat", "junit"), HaveField("ResultFiles", HaveLen(1))))
	for flag, want := range map[string]string{"--no-such-flag": "unknown flag", "--focus=node/sweep": "is for a pod, and this is none"} {
		t.Run(flag, func(t *testing.T) {
			results := t.TempDir()
			i := outsideAPod(t, definition.Container, flag).withEnv("SONOBUOY_RESULTS_DIR=" + results)
			i.isRefused(want)
			archive, err := os.ReadFile(filepath.Join(results, "done"))
			i.Expect(err).NotTo(HaveOccurred())
			verdict := exec.CommandContext(t.Context(), "tar", "-xzOf", string(archive), definition.Config.ResultFiles[0])
			i.Expect(verdict.Output()).To(MatchRegexp(`<error message="refused: .*` + want))
		})
	}
}

// After an exit code of 0, Sonobuoy's worker would send whatever is in the folder.
func TestSonobuoyThatCannotBeToldIsNoSuccess(t *testing.T) {
	i := prepare(t, "list").withEnv("SHAKEDOWN_SONOBUOY=true", "SONOBUOY_RESULTS_DIR=missing").start().exits(3)
	i.Expect(i.session.Err.Contents()).To(ContainSubstring("cannot hand the results to Sonobuoy"))
}

func TestSonobuoyIsNotToldUnasked(t *testing.T) {
	results := t.TempDir()
	prepare(t, "list").withEnv("SONOBUOY_RESULTS_DIR=" + results).start().exits(0).Expect(os.ReadDir(results)).To(BeEmpty())
}
