package output_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/compare"
	"github.com/shakedown/shakedown/internal/output"
	"github.com/shakedown/shakedown/reports"
)

var oneSpec = reports.Report{
	SchemaVersion: reports.SchemaVersion, Verdict: reports.Pass,
	Specs: []reports.Spec{{ID: "a/b", Verdict: reports.Pass, Seconds: 1, Entries: 1}},
}

func recorded(t *testing.T) *output.Folder {
	t.Helper()
	g := NewWithT(t)
	folder, err := output.Open(t.TempDir(), quietly)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(folder.Close()).To(Succeed()) })
	g.Expect(folder.Append("a/b", reports.History{{Spec: "a/b", Step: "the only step"}})).To(Succeed())
	return folder
}

func pageIn(g Gomega, folder string) string {
	content, err := os.ReadFile(filepath.Join(folder, "report.html"))
	g.Expect(err).NotTo(HaveOccurred())
	return string(content)
}

func TestOnlyTheLastPageReadsTheHistory(t *testing.T) {
	g, folder := NewWithT(t), recorded(t)
	g.Expect(folder.SaveUnfinished(oneSpec)).To(Succeed())
	g.Expect(pageIn(g, folder.Path)).To(SatisfyAll(ContainSubstring("has not come to its end"), Not(ContainSubstring("the only step"))))
	g.Expect(folder.Save(oneSpec)).To(Succeed())
	g.Expect(pageIn(g, folder.Path)).To(ContainSubstring("the only step"))
}

func TestASpoiltHistoryCostsOnlyTheTimelines(t *testing.T) {
	for name, spoil := range map[string]func(path string) error{
		"missing":   os.Remove,
		"cut short": func(path string) error { return os.Truncate(path, 30) },
	} {
		t.Run(name, func(t *testing.T) {
			g, folder := NewWithT(t), recorded(t)
			g.Expect(spoil(filepath.Join(folder.Path, "history.jsonl"))).To(Succeed())
			g.Expect(folder.Save(oneSpec)).To(Succeed())
			g.Expect(output.Saved(folder.Path).Report()).To(Equal(oneSpec))
			g.Expect(pageIn(g, folder.Path)).To(SatisfyAll(ContainSubstring("could not be read"), Not(ContainSubstring(folder.Path))))

			copied := t.TempDir()
			g.Expect(output.SaveCopy(copied, oneSpec, []output.Saved{output.Saved(folder.Path)}, quietly)).To(MatchError(ContainSubstring("history.jsonl")))
			g.Expect(output.Saved(copied).Report()).To(Equal(oneSpec))
		})
	}
}

func TestARehearsalIsCopiedWithoutAHistory(t *testing.T) {
	g, copied := NewWithT(t), t.TempDir()
	report := reports.Report{Verdict: reports.Fail, Rehearsal: &reports.Rehearsal{}}
	g.Expect(output.SaveCopy(copied, report, []output.Saved{output.Saved(t.TempDir())}, quietly)).To(Succeed())
	g.Expect(pageIn(g, copied)).To(ContainSubstring("NO-GO"))
}

func TestAComparisonHasAPage(t *testing.T) {
	g, path := NewWithT(t), t.TempDir()
	g.Expect(output.SaveComparison(path, compare.Comparison{Verdict: reports.Fail}, "monday", "tuesday", quietly)).To(Succeed())
	g.Expect(pageIn(g, path)).To(ContainSubstring("from monday to tuesday"))
}
