//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestSonobuoyIsToldOfARefusal(t *testing.T) {
	for args, want := range map[string]string{
		"run --no-such-flag":                          "unknown flag",
		"run --cluster existing --context in-cluster": "is for a pod, and this is none",
	} {
		t.Run(args, func(t *testing.T) {
			results := t.TempDir()
			i := prepare(t, strings.Fields(args)...).withEnv("SONOBUOY_RESULTS_DIR="+results, "KUBERNETES_SERVICE_HOST=", "KUBECONFIG="+os.DevNull)
			i.isRefused(want)
			archive, err := os.ReadFile(filepath.Join(results, "done"))
			i.Expect(err).NotTo(HaveOccurred())
			i.Expect(exec.CommandContext(t.Context(), "tar", "-xzOf", string(archive), "sonobuoy.xml").Output()).To(MatchRegexp(`<error message="refused: .*` + want))
		})
	}
}

// After an exit code of 0, Sonobuoy's worker would send whatever is in the folder.
func TestSonobuoyThatCannotBeToldIsNoSuccess(t *testing.T) {
	i := prepare(t, "list").withEnv("SONOBUOY_RESULTS_DIR=missing").start().exits(3)
	i.Expect(i.session.Err.Contents()).To(ContainSubstring("cannot hand the results to Sonobuoy"))
}
