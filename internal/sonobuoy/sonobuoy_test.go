package sonobuoy

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/output"
	"github.com/shakedown/shakedown/reports"
)

func TestOnlyARunThatPassedLooksGreen(t *testing.T) {
	began := time.Now()
	run := func(verdict reports.Verdict, startedAt time.Time) reports.Report {
		return reports.Report{SchemaVersion: reports.SchemaVersion, Verdict: verdict, StartedAt: startedAt, Specs: []reports.Spec{{ID: "a/b", Verdict: verdict}}}
	}
	passed, failed, earlier := run(reports.Pass, began), run(reports.Fail, began), run(reports.Pass, began.Add(-time.Second))
	for name, test := range map[string]struct {
		// runs are written to the output folder in turn.
		runs      []reports.Report
		outcome   Outcome
		want      string
		hasReport bool
	}{
		"a pass after a failure":     {runs: []reports.Report{failed, passed}, want: `tests="1" failures="0" errors="0"`, hasReport: true},
		"a failure":                  {runs: []reports.Report{failed}, outcome: Outcome{ExitCode: 1}, want: "<failure", hasReport: true},
		"a pass that exited with 4":  {runs: []reports.Report{passed}, outcome: Outcome{ExitCode: 4}, want: `<error message="shakedown exited with 4`, hasReport: true},
		"a refusal":                  {runs: []reports.Report{passed}, outcome: Outcome{Refusal: errors.New("no")}, want: `<error message="refused: no"`},
		"no report":                  {want: `<error message="shakedown exited with 0, and left no report`},
		"only an earlier run's pass": {runs: []reports.Report{earlier}, want: `<error message="shakedown exited with 0, and left no report`},
	} {
		t.Run(name, func(t *testing.T) {
			g, results := NewWithT(t), t.TempDir()
			for _, report := range test.runs {
				folder, err := output.Open(results)
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(errors.Join(folder.Save(report), folder.Close())).To(Succeed())
			}
			test.outcome.Began, test.outcome.Out = began, results
			g.Expect(HandOver(results, test.outcome)).To(Succeed())
			files := collect(g, results)
			g.Expect(files[verdictFile]).To(ContainSubstring(test.want))
			g.Expect(files["report.json"] != "").To(Equal(test.hasReport))
		})
	}
}

func TestTheDefinitionNamesTheVerdict(t *testing.T) {
	NewWithT(t).Expect(os.ReadFile("../../docs/sonobuoy.yaml")).To(ContainSubstring("result-files: [" + verdictFile + "]\n"))
}

// collect does as Sonobuoy's worker and aggregator, and returns the files by name.
func collect(g Gomega, results string) map[string]string {
	path, err := os.ReadFile(filepath.Join(results, "done"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(path)).To(HaveSuffix(".gz"))
	file, err := os.Open(string(path))
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	g.Expect(err).NotTo(HaveOccurred())
	files := map[string]string{}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		g.Expect(err).NotTo(HaveOccurred())
		content, err := io.ReadAll(archive)
		g.Expect(err).NotTo(HaveOccurred())
		files[header.Name] = string(content)
	}
}
