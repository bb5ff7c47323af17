package rules_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/shakedown/shakedown/internal/finding/rules"
	"github.com/shakedown/shakedown/internal/testsupport/sample"
	"github.com/shakedown/shakedown/internal/testsupport/seeded"
	"github.com/shakedown/shakedown/reports"
)

func TestHealthyWorkloadsHaveNoFinding(t *testing.T) {
	cluster, _ := shop(two,
		sample.Workload{Name: "web", On: []int{1, 2}, Budget: sample.OneAtATime},
		sample.Workload{Name: "agent", Kind: sample.DaemonSet},
		sample.Workload{Name: "batch", Kind: sample.Job, On: []int{1}},
	)
	NewWithT(t).Expect(judged(t, cluster, upgradeOf())).To(And(HaveField("Findings", BeEmpty()), HaveField("CloseCall", "")))
}

func TestRepeatsAreCounted(t *testing.T) {
	cluster, _ := shop(two, sample.Workload{Name: "web", On: []int{1}})
	options := upgradeOf("shop-1")
	options.Repeat = 2
	NewWithT(t).Expect(judged(t, cluster, options).Findings).To(ConsistOf(And(is("outage", "Deployment/shop/web"), HaveField("Particulars.Seen", 2))))
}

func TestADamagedHistoryIsJudgedWithoutAPanic(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.jsonl")
	var histories []reports.History
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		history, err := reports.ReadHistory(bytes.NewReader(content))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		histories = append(histories, history)
	}
	seeded.Check(t, func(t *rapid.T) {
		history := rapid.SampledFrom(histories).Draw(t, "history")
		kept := rapid.SliceOfN(rapid.Bool(), len(history), len(history)).Draw(t, "kept")
		completions := 0
		result, err := rules.Apply(func(visit func(reports.Entry)) error {
			for i, entry := range history {
				if !kept[i] {
					continue
				}
				visit(entry)
				if entry.Action != nil && entry.Action.Verb == reports.Complete {
					completions++
				}
			}
			return nil
		})
		NewWithT(t).Expect(result.Repeats, err).To(BeNumerically("<=", completions))
	})
}

func TestFillingAReportTwiceChangesNothing(t *testing.T) {
	result := rules.Result{Findings: []reports.Finding{{Code: "outage"}}, Notes: []string{"from a rule"}, Repeats: 1, Entries: 9}
	report := reports.Report{Rehearsal: &reports.Rehearsal{Notes: []string{"from the model"}}}
	result.Fill(&report)
	result.Fill(&report)
	g := NewWithT(t)
	g.Expect(report.Findings).To(Equal(result.Findings))
	g.Expect(*report.Rehearsal).To(Equal(reports.Rehearsal{Notes: []string{"from the model", "from a rule"}, Repeats: 1, Entries: 9}))
}
