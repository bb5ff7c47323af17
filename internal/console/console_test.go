package console

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/reports"
)

func TestAFailureIsPlainLinesThatCannotDriveTheTerminal(t *testing.T) {
	var out strings.Builder
	c := New(&out)
	c.Begin(1, "a/b")
	c.Result(reports.Spec{ID: "a/b", Verdict: reports.Fail, Reason: "want \x1b[2Jone", Detail: "worker-a  web\rPASS", Again: "shakedown run"})
	NewWithT(t).Expect(out.String()).To(Equal("FAIL a/b: want \ufffd[2Jone\n  worker-a  web\ufffdPASS\n  again: shakedown run\n"))
}

func TestATerminalHasItsStatusErasedBeforeEachLine(t *testing.T) {
	var out strings.Builder
	c := New(&out)
	c.width = func() int { return 13 }
	c.Begin(1, "a/long-name")
	c.Idle(1)
	NewWithT(t).Expect(out.String()).To(MatchRegexp(`^( +\d+s a/long\n\x1b\[1F\x1b\[J)+$`))
}
