package sonobuoy

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"encoding/xml"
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
	run := func(verdict, ofSpec reports.Verdict) reports.Report {
		return reports.Report{
			SchemaVersion: reports.SchemaVersion, Verdict: verdict, StartedAt: began, Specs: []reports.Spec{{ID: "a/b", Verdict: ofSpec, Reason: "its reason"}},
		}
	}
	passed, failed := run(reports.Pass, reports.Pass), run(reports.Fail, reports.Fail)
	earlier := passed
	earlier.StartedAt = began.Add(-time.Second)
	for name, test := range map[string]struct {
		// runs are written to the output folder in turn.
		runs    []reports.Report
		outcome Outcome
		// failure is empty for a pass.
		failure   string
		hasReport bool
	}{
		"a pass after a failure":     {[]reports.Report{failed, passed}, Outcome{}, "", true},
		"a failure after a pass":     {[]reports.Report{passed, failed}, Outcome{ExitCode: 1}, "its reason", true},
		"an inconclusive spec":       {[]reports.Report{run(reports.Inconclusive, reports.Inconclusive)}, Outcome{ExitCode: 3}, "its reason", true},
		"nothing but skips":          {[]reports.Report{run(reports.Inconclusive, reports.Skipped)}, Outcome{ExitCode: 3}, "the run is inconclusive", true},
		"a pass that exited with 4":  {[]reports.Report{passed}, Outcome{ExitCode: 4}, "shakedown exited with 4", true},
		"a refusal":                  {[]reports.Report{passed}, Outcome{Refusal: errors.New("no")}, "refused: no", false},
		"no report":                  {nil, Outcome{}, "left no report", false},
		"only an earlier run's pass": {[]reports.Report{earlier}, Outcome{}, "left no report", false},
	} {
		t.Run(name, func(t *testing.T) {
			g, results := NewWithT(t), t.TempDir()
			for _, report := range test.runs {
				folder, err := output.Open(results, func(string) {})
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(errors.Join(folder.Save(report), folder.Close())).To(Succeed())
			}
			test.outcome.Began, test.outcome.Out = began, results
			g.Expect(HandOver(results, test.outcome)).To(Succeed())

			files := collect(g, results)
			if test.failure == "" {
				g.Expect(failures(g, files[verdictFile])).To(BeEmpty())
			} else {
				g.Expect(failures(g, files[verdictFile])).To(ConsistOf(ContainSubstring(test.failure)))
			}
			g.Expect(files["report.json"] != "").To(Equal(test.hasReport))
		})
	}
}

// failures reads JUnit as Sonobuoy does: it ignores the suite's counts, a skip hides a failure, and the plugin passes if no case fails.
func failures(g Gomega, junit string) (messages []string) {
	type note struct {
		Message string `xml:"message,attr"`
	}
	var suites struct {
		Cases []struct {
			Skipped *note `xml:"skipped"`
			Failure *note `xml:"failure"`
			Error   *note `xml:"error"`
		} `xml:"testsuite>testcase"`
	}
	g.Expect(xml.Unmarshal([]byte(junit), &suites)).To(Succeed())
	g.Expect(suites.Cases).NotTo(BeEmpty())
	for _, each := range suites.Cases {
		if failure := cmp.Or(each.Failure, each.Error); failure != nil && each.Skipped == nil {
			messages = append(messages, failure.Message)
		}
	}
	return messages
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
