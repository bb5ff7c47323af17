package framework_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/testsupport/tier"
)

// Inside this module the example could lean on an internal package, and still compile.
func TestTheExampleRunsInAModuleOfItsOwn(t *testing.T) {
	tier.Integration(t)
	g, module := NewWithT(t), t.TempDir()
	checkout, err := filepath.Abs("..")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.CopyFS(module, os.DirFS(filepath.Join(checkout, "docs", "example")))).To(Succeed())
	sums, err := os.ReadFile(filepath.Join(checkout, "go.sum"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(filepath.Join(module, "go.sum"), sums, 0o644)).To(Succeed())

	goTool := func(args ...string) string {
		command := exec.CommandContext(t.Context(), "go", args...)
		command.Dir, command.Env = module, append(os.Environ(), "GOWORK=off", "SHAKEDOWN_CLUSTER=embedded")
		output, err := command.CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "go %s:\n%s", args[0], output)
		return string(output)
	}
	page, err := os.ReadFile(filepath.Join(checkout, "docs", "extending.md"))
	g.Expect(err).NotTo(HaveOccurred())
	// The page's "go mod tidy" would download the tests of every dependency. -mod=mod does the rest of its job.
	for _, line := range regexp.MustCompile(`(?m)^go mod (init|edit) .*`).FindAllString(string(page), -1) {
		args := strings.Fields(line)[1:]
		args[len(args)-1] = strings.Replace(args[len(args)-1], "../shakedown", checkout, 1)
		goTool(args...)
	}
	g.Expect(goTool("mod", "edit", "-print")).To(ContainSubstring("require "), "want shakedown required, so that it decides the libraries' versions")
	// A skip would exit 0 too.
	g.Expect(goTool("test", "-mod=mod", "-vet=off", "-v", "-ginkgo.no-color")).To(ContainSubstring("1 Passed | 0 Failed | 0 Pending | 0 Skipped"))
}
