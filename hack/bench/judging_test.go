//go:build bench

package bench

import (
	"errors"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shakedown/shakedown/internal/output"
	"github.com/shakedown/shakedown/reports"
)

// BenchmarkJudging times "shakedown report" on a real soak's history, repeated until it is long enough.
func BenchmarkJudging(b *testing.B) {
	g, soak := NewWithT(b), b.TempDir()
	timeCommand(b, func(int) {}, "run", "--cluster", "embedded", "--focus", "chaos/soak", "--seed", "1", "--soak", "30s", "--out", soak)
	report, err := output.Saved(soak).Report()
	g.Expect(err).NotTo(HaveOccurred())
	var history reports.History
	g.Expect(output.Saved(soak).ScanHistory(func(entry reports.Entry) { history = append(history, entry) })).To(Succeed())

	judge := func(entries int) (seconds, megabytes float64) {
		folder, err := output.Open(b.TempDir(), func(string) {})
		g.Expect(err).NotTo(HaveOccurred())
		report.Specs[0].Entries = 0
		for lap := 0; report.Specs[0].Entries < entries; lap++ {
			again := repeat(history, lap)
			g.Expect(folder.Append("", again)).To(Succeed())
			report.Specs[0].Entries += len(again)
		}
		g.Expect(errors.Join(folder.Save(report), folder.Close())).To(Succeed())
		seconds = timeCommand(b, func(process int) { megabytes = memory(process, "VmHWM") / 1e6 }, "report", folder.Path)
		return seconds, megabytes
	}
	small, _ := judge(100_000)
	large, peak := judge(1_000_000)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(small, "100k-s")
	b.ReportMetric(large, "1M-s")
	b.ReportMetric(large/small, "1M/100k")
	b.ReportMetric(peak, "1M-MB")
}

// repeat returns the history as a later lap of itself: with pods of its own, which it deletes at its end.
func repeat(history reports.History, lap int) (again reports.History) {
	const pause = 10
	length := history[len(history)-1].At + 2*pause
	alive := map[types.UID]reports.Entry{}
	for _, entry := range history {
		entry.At = (entry.At + reports.Seconds(lap)*length).Round()
		if entry.Pod != nil {
			entry.Pod = new(*entry.Pod)
			entry.Pod.UID += types.UID(fmt.Sprint("-", lap))
			if alive[entry.Pod.UID] = entry; entry.Pod.Deleted {
				delete(alive, entry.Pod.UID)
			}
		}
		again = append(again, entry)
	}
	end := again[len(again)-1].At + pause
	for _, entry := range alive {
		entry.At, entry.Pod = end, new(*entry.Pod)
		entry.Pod.Deleted = true
		again = append(again, entry)
	}
	return again
}
