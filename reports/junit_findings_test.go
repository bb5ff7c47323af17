package reports_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/reports"
)

type suite struct {
	Tests    int        `xml:"tests,attr"`
	Failures int        `xml:"failures,attr"`
	Errors   int        `xml:"errors,attr"`
	Skipped  int        `xml:"skipped,attr"`
	Cases    []testCase `xml:"testcase"`
	Output   string     `xml:"system-out"`
}

type testCase struct {
	Name    string   `xml:"name,attr"`
	Failure *outcome `xml:"failure"`
	Error   *outcome `xml:"error"`
	Skipped *note    `xml:"skipped"`
	Output  string   `xml:"system-out"`
}

type outcome struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func storedRehearsal(t *testing.T) reports.Report {
	t.Helper()
	content, readErr := os.ReadFile("testdata/v1-rehearsal/report.json")
	report, err := reports.ReadJSON(bytes.NewReader(content))
	NewWithT(t).Expect(errors.Join(readErr, err)).To(Succeed())
	return report
}

func suiteOf(t *testing.T, report reports.Report) suite {
	t.Helper()
	var written bytes.Buffer
	var file struct {
		Suite suite `xml:"testsuite"`
	}
	NewWithT(t).Expect(errors.Join(report.WriteJUnit(&written), xml.Unmarshal(written.Bytes(), &file))).To(Succeed())
	return file.Suite
}

func TestEachFindingIsAJUnitCase(t *testing.T) {
	const budget, operator = "Cannot evict pod as it would violate the pod's disruption budget.", "its operator may move the pod that its budget holds"
	NewWithT(t).Expect(suiteOf(t, storedRehearsal(t))).To(Equal(suite{
		Tests: 4, Failures: 1, Errors: 1, Skipped: 1, Output: "the waiver of outage for */staging/* matches no finding",
		Cases: []testCase{
			{Name: "single-node Deployment/shop/cart", Output: `risk: all 2 replicas are on worker-1: nothing spreads them
fix: add a topology spread constraint on kubernetes.io/hostname
nodes: worker-1
seen in 2 of 3`},
			{Name: "drain-stalls Deployment/shop/pay", Failure: &outcome{budget, "blocker: " + budget + `
fix: run a second replica, or let the budget shop/pay allow one disruption
nodes: worker-1, worker-2
services: shop/pay
seen in 3 of 3
forcing past it caused outage Deployment/shop/pay
  risk: its only replica was deleted
  fix: run a second replica
  nodes: worker-1
  seen in 3 of 3`}},
			{Name: "unmodelled Kafka/data/events", Error: &outcome{operator, "unknown: " + operator + `
fix: check how the operator handles a drain
nodes: worker-2
seen in 3 of 3`}},
			{Name: "data-loss Pod/default/debug", Skipped: &note{"Scratch pods."}},
		},
	}))
}

func TestARiskIsAJUnitFailureWhenRisksFail(t *testing.T) {
	report := storedRehearsal(t)
	report.Rehearsal.FailOn = "risk"
	got := suiteOf(t, report)
	NewWithT(t).Expect(got).To(SatisfyAll(HaveField("Failures", 2), HaveField("Skipped", 1)))
	NewWithT(t).Expect(got.Cases[0].Failure).NotTo(BeNil())
}

func TestARehearsalWithNoFindingIsGreenOnlyForAGo(t *testing.T) {
	g, report := NewWithT(t), reports.Report{Verdict: reports.Pass, Rehearsal: &reports.Rehearsal{Drill: "upgrade"}}
	g.Expect(suiteOf(t, report)).To(Equal(suite{Tests: 1, Cases: []testCase{{Name: "rehearsal"}}}))
	report.Verdict = reports.Inconclusive
	g.Expect(suiteOf(t, report)).To(SatisfyAll(HaveField("Tests", 1), HaveField("Errors", 1)))
}
