package reports_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/reports"
)

func parse(g Gomega, text string) reports.Report {
	report, err := reports.ReadJSON(strings.NewReader(text))
	g.Expect(err).NotTo(HaveOccurred())
	return report
}

func sampleText(g Gomega, path string) string {
	content, err := os.ReadFile("testdata/" + path)
	g.Expect(err).NotTo(HaveOccurred())
	return string(content)
}

func TestStoredSamplesGainTheirFields(t *testing.T) {
	g := NewWithT(t)
	unfinished := 0
	for _, stored := range samples(t, "report.json") {
		report := parse(g, string(stored))
		if report.Unfinished {
			unfinished++
		}
		for _, spec := range report.Specs {
			for _, m := range spec.Measurements {
				var upper reports.Seconds
				for _, term := range m.Terms {
					if term.Role != reports.RoleLag {
						upper += term.Seconds
					}
				}
				g.Expect(upper.Round()).To(Equal(m.MaxSeconds), m.Window)
			}
		}
	}
	g.Expect(unfinished).To(Equal(1))
	g.Expect(parse(g, sampleText(g, "v1-killed/report.json")).Unfinished).To(BeTrue())
	g.Expect(parse(g, sampleText(g, "v1/report.json")).Specs).To(ContainElement(HaveField("Evidence", "logs/specs/network/host-port")))

	history, err := reports.ReadHistory(strings.NewReader(sampleText(g, "v1-slos/history.jsonl")))
	g.Expect(err).NotTo(HaveOccurred())
	counts := map[bool]int{}
	for _, entry := range history {
		if fault := entry.Fault; fault != nil {
			g.Expect(fault.Probe).To(Equal(strings.Contains(fault.Name, " with shakedown.test/seen=")), fault.Name)
			counts[fault.Probe]++
		}
	}
	g.Expect(counts).To(HaveLen(2))
}

func TestAStoredWindowBecomesTerms(t *testing.T) {
	g := NewWithT(t)
	for sentence, want := range map[string]string{
		"grace period 6s - watch lag 1s to grace period 6s + two monitor periods 1s": "[{grace period 6s timer nodeMonitorGracePeriod} " +
			"{two monitor periods 1s period nodeMonitorPeriod} {watch lag 1s lag }]",
		"taint interval 10s to taint interval 10s":                     "[{taint interval 10s timer taintInterval}]",
		"0s to taint interval 10s + the kubelet's reconnection 45s":    "[{taint interval 10s period taintInterval} {the kubelet's reconnection 45s period }]",
		"toleration 3s to toleration 3s + the time to its return 1.5s": "[{toleration 3s timer } {the time to its return 1.5s delay }]",
		"0s to lease 1.2.3s": "[]",
		"soon":               "[]",
	} {
		report := parse(g, fmt.Sprintf(`{"schemaVersion": 1, "specs": [{"measurements": [{"window": %q}]}]}`, sentence))
		g.Expect(fmt.Sprint(report.Specs[0].Measurements[0].Terms)).To(Equal(want))
	}
}

func TestStoredProblemsBecomeFields(t *testing.T) {
	g := NewWithT(t)
	with := func(problem string) reports.Report {
		return parse(g, fmt.Sprintf(`{"schemaVersion": 1, "verdict": "inconclusive", "problems": [%q]}`, problem))
	}
	for _, problem := range []string{"the run has not come to its end", "shard 1/2: the run has not come to its end", "the rehearsal has not come to its end"} {
		g.Expect(with(problem).Unfinished).To(BeTrue(), problem)
	}
	const skipped = "nothing ran: every chosen spec was skipped"
	g.Expect(with(skipped)).To(SatisfyAll(HaveField("AllSkipped", skipped), HaveField("Unfinished", false)))
	g.Expect(with("etcd died; its log ends:\npanic").Problems).To(ConsistOf("etcd died\nits log ends:\npanic"))

	interrupted := strings.Replace(sampleText(g, "v1-killed/report.json"), "{", `{"interrupted": true,`, 1)
	g.Expect(parse(g, interrupted).Unfinished).To(BeFalse())
}

func TestWhatThisReleaseWritesIsNeverMigrated(t *testing.T) {
	g := NewWithT(t)
	report := reports.Report{
		SchemaVersion: reports.SchemaVersion,
		Problems:      []string{"the run has not come to its end", "nothing ran: every chosen spec was skipped", "a; its log ends:\nb"},
		Specs:         []reports.Spec{{Detail: "a\nevidence: b", Measurements: []reports.Measurement{{Window: "0s to lease 40s"}}}},
	}
	var written bytes.Buffer
	g.Expect(report.WriteJSON(&written)).To(Succeed())
	g.Expect(reports.ReadJSON(&written)).To(Equal(report))

	history := reports.History{{Fault: &reports.Fault{Name: "read shakedown.test/seen"}}, {Fault: &reports.Fault{Name: "reworded", Probe: true}}}
	written.Reset()
	g.Expect(errors.Join(reports.WriteHistoryHeader(&written), history.WriteJSONL(&written))).To(Succeed())
	g.Expect(reports.ReadHistory(&written)).To(Equal(history))
}
