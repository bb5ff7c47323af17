package output_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/output"
	"github.com/shakedown/shakedown/reports"
)

func TestEarlierReportsAreMovedAsideWhole(t *testing.T) {
	g := NewWithT(t)
	path := filepath.Join(t.TempDir(), "new", "out[1]")
	g.Expect(output.Check(path)).To(Succeed())
	g.Expect(filepath.Dir(path)).NotTo(BeAnExistingFile())
	for seed := range int64(3) {
		folder, err := output.Open(path)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(folder.Save(reports.Report{SchemaVersion: reports.SchemaVersion, Seed: seed})).To(Succeed())
		g.Expect(output.Open(path)).Error().To(MatchError(ContainSubstring("another run")))
		g.Expect(folder.Close()).To(Succeed())
	}

	files := os.DirFS(path)
	earlier, err := fs.Glob(files, "earlier/*")
	g.Expect(err).NotTo(HaveOccurred())
	var seeds []int64
	for _, folder := range append(earlier, ".") {
		content, err := fs.ReadFile(files, filepath.Join(folder, "report.json"))
		g.Expect(err).NotTo(HaveOccurred())
		report, err := reports.ReadJSON(bytes.NewReader(content))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(filepath.Join(path, folder, "history.jsonl")).To(BeARegularFile())
		seeds = append(seeds, report.Seed)
	}
	g.Expect(seeds).To(Equal([]int64{0, 1, 2}))
}

func TestSomeoneElsesLogsAreLeftAlone(t *testing.T) {
	g := NewWithT(t)
	path := t.TempDir()
	g.Expect(os.Mkdir(filepath.Join(path, "logs"), 0o755)).To(Succeed())
	g.Expect(output.Check(path)).To(MatchError(ContainSubstring("not ours")))
}
