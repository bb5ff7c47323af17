package console

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/reports"
)

func TestProgressInALogIsTheFirstLineAndThenOneNowAndThen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		c := New(&out)
		c.Progress(0, 50, "node", "draining\n\x1ba", 0)
		for done := 1; done < 10; done++ {
			<-time.After(time.Second)
			c.Progress(done, 50, "node", "draining b", 90400*time.Millisecond)
		}
		NewWithT(t).Expect(out.String()).To(Equal("0 of 50 nodes done: draining \ufffda\n5 of 50 nodes done, about 1m30s left: draining b\n"))
	})
}

func TestProgressOnATerminalIsOneLineThatTheResultErases(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const erase = "\x1b[1F\x1b[J"
		var out strings.Builder
		c := New(&out)
		c.width = func() int { return 80 }
		c.Progress(0, 2, "node", "a", 0)
		c.Progress(1, 2, "node", "b", time.Millisecond)
		c.Rehearsal(reports.Report{Rehearsal: &reports.Rehearsal{}}, "out")
		NewWithT(t).Expect(out.String()).To(SatisfyAll(
			HavePrefix("0 of 2 nodes done: a\n"+erase+"1 of 2 nodes done, about 1s left: b\n"+erase+"\nVerdict"), HaveSuffix("report in out\n")))
	})
}
