package reports_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/reports"
)

// The samples are what users have stored. They never change: new fields or a new version get a new folder.
func samples(t *testing.T, name string) [][]byte {
	t.Helper()
	var contents [][]byte
	for _, folder := range []string{"v1", "v1-existing", "v1-joined", "v1-killed", "v1-openstack", "v1-rehearsal", "v1-shard", "v1-slos", "v1-zone-loss"} {
		content, err := os.ReadFile(filepath.Join("testdata", folder, name))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		contents = append(contents, content)
	}
	return contents
}

// These match the fields that migration adds, which migrate_test.go checks.
var (
	addedToReports = regexp.MustCompile(`,\s+"(unfinished": (true|false)|evidence": ".*"|terms": \[[^]]*\])`)
	addedToFaults  = regexp.MustCompile(`,"probe":(true|false)`)
)

func TestAVersion1ReportOpensWhole(t *testing.T) {
	g := NewWithT(t)
	for _, stored := range samples(t, "report.json") {
		report, err := reports.ReadJSON(bytes.NewReader(stored))
		g.Expect(err).NotTo(HaveOccurred())
		var written bytes.Buffer
		g.Expect(report.WriteJSON(&written)).To(Succeed())
		g.Expect(reports.ReadJSON(bytes.NewReader(written.Bytes()))).To(Equal(report))
		g.Expect(addedToReports.ReplaceAll(written.Bytes(), nil)).To(MatchJSON(stored))
	}
}

func TestAVersion1HistoryOpensWhole(t *testing.T) {
	g := NewWithT(t)
	for _, stored := range samples(t, "history.jsonl") {
		history, err := reports.ReadHistory(bytes.NewReader(stored))
		g.Expect(err).NotTo(HaveOccurred())
		var written bytes.Buffer
		g.Expect(errors.Join(reports.WriteHistoryHeader(&written), history.WriteJSONL(&written))).To(Succeed())
		g.Expect(addedToFaults.ReplaceAllString(written.String(), "")).To(Equal(string(stored)))
	}
}

func TestAnUnknownVersionIsRefused(t *testing.T) {
	const future = `{"schemaVersion": 2}`
	NewWithT(t).Expect(reports.ReadJSON(strings.NewReader(future))).Error().To(MatchError(ContainSubstring("schemaVersion is 2")))
	NewWithT(t).Expect(reports.ReadHistory(strings.NewReader(future))).Error().To(MatchError(ContainSubstring("schemaVersion is 2")))
}

type junit struct {
	Failures []note `xml:"testsuite>testcase>failure"`
	Errors   []note `xml:"testsuite>testcase>error"`
	Skips    []note `xml:"testsuite>testcase>skipped"`
}

type note struct {
	Message string `xml:"message,attr"`
}

func TestJUnitIsGreenOnlyForAPass(t *testing.T) {
	const hostile = `</failure>]]> & "quoted"`
	one := func(verdict reports.Verdict) []reports.Spec {
		return []reports.Spec{{ID: "a/b", Verdict: verdict, Reason: hostile, Detail: "\x00"}}
	}
	for _, c := range []struct {
		report reports.Report
		want   junit
	}{
		{reports.Report{Verdict: reports.Pass, Specs: one(reports.Pass)}, junit{}},
		{reports.Report{Verdict: reports.Fail, Specs: one(reports.Fail)}, junit{Failures: []note{{hostile}}}},
		{reports.Report{Verdict: reports.Inconclusive, Specs: one(reports.Inconclusive)}, junit{Errors: []note{{hostile}}}},
		{
			reports.Report{Verdict: reports.Inconclusive, Specs: one(reports.Skipped)}, junit{
				Errors: []note{{"the run is inconclusive"}}, Skips: []note{{hostile}},
			},
		},
		{
			reports.Report{
				Verdict: reports.Fail, Specs: one(reports.Pass), SLOs: []reports.SLO{{}, {Verdict: reports.Fail, Reason: "slow"}},
			}, junit{Failures: []note{{"slow"}}},
		},
		{reports.Report{Verdict: reports.Pass, Specs: one(reports.Pass), Leftovers: []string{"a node"}}, junit{Errors: []note{{"a node"}}}},
	} {
		var written bytes.Buffer
		var got junit
		NewWithT(t).Expect(errors.Join(c.report.WriteJUnit(&written), xml.Unmarshal(written.Bytes(), &got))).To(Succeed())
		NewWithT(t).Expect(got).To(Equal(c.want))
	}
}
