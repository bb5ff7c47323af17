package framework_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

// Inside this module the example could lean on an internal package, and still compile.
func TestTheExampleRunsInAModuleOfItsOwn(t *testing.T) {
	const shakedown = "github.com/shakedown/shakedown"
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
	goTool("mod", "init", "example.com/checks")
	goTool("mod", "edit", "-require", shakedown+"@v0.0.0", "-replace", shakedown+"="+checkout)
	// A skip would exit 0 too.
	g.Expect(goTool("test", "-mod=mod", "-vet=off", "-v", "-ginkgo.no-color")).To(ContainSubstring("1 Passed | 0 Failed | 0 Pending | 0 Skipped"))
}
