//go:build linux

package test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/controlplane/binaries"
	"github.com/shakedown/shakedown/internal/runner/workerapi"
	"github.com/shakedown/shakedown/reports"
)

// midRun returns once one spec has a result, and another is waiting on its timers.
func midRun(t *testing.T) *invocation {
	t.Helper()
	return onEmbedded(t, "--focus", "node-down|taint/identity", "--procs", "2", "--timing", "default").
		start().awaitOutput("PASS taint/identity")
}

func TestCtrlCLeavesNothingButTheReportSoFar(t *testing.T) {
	interrupt := func(i *invocation, passed int) {
		i.pressCtrlC().exits(130)
		i.Expect(i.report()).To(SatisfyAll(HaveField("Verdict", reports.Inconclusive), HaveField("Interrupted", true), HaveField("Problems", BeEmpty())))
		i.Expect(i.report().Count(reports.Pass)).To(Equal(passed))
	}
	t.Run("during a download", func(t *testing.T) {
		asked := make(chan struct{})
		site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			close(asked)
			<-r.Context().Done()
		}))
		defer site.Close()
		i := onEmbedded(t).withEnv("PATH=", "SHAKEDOWN_CACHE="+t.TempDir(), "SHAKEDOWN_MIRROR="+site.URL).start()
		i.Eventually(asked).Should(BeClosed())
		interrupt(i, 0)
	})
	for _, started := range []string{workerapi.CoordinatorRole, binaries.APIServer} {
		t.Run("as "+started+" starts", func(t *testing.T) {
			i := onEmbedded(t, "--focus", "node-down|toleration-seconds").start()
			i.Eventually(i.processes).Should(ContainElement(started))
			interrupt(i, 0)
		})
	}
	t.Run("during a spec", func(t *testing.T) { interrupt(midRun(t), 1) })
}

func TestNothingOutlivesAKilledRunner(t *testing.T) {
	i := midRun(t).kill("shakedown")
	i.Eventually(i.processes).Should(BeEmpty())
	i.Expect(os.ReadDir(i.tmp)).To(BeEmpty())
	i.Expect(i.report().Verdict).To(Equal(reports.Inconclusive))
	i.Expect(i.report().Count(reports.Pass)).To(Equal(1))
}

func TestADeathIsReportedAndEndsTheRun(t *testing.T) {
	for victim, want := range map[string]string{
		binaries.Scheduler:   `^kube-scheduler died \(signal: killed\)\nits log ends:\n.+`,
		workerapi.WorkerRole: "^a worker died",
	} {
		t.Run(victim, func(t *testing.T) {
			i := midRun(t).kill(victim).exits(3)
			i.Expect(i.report().Problems).To(ContainElement(MatchRegexp(want)))
			i.Expect(i.report().Count(reports.Pass)).To(Equal(1))
		})
	}
}

func TestAComponentThatCannotStartShowsItsLog(t *testing.T) {
	i := onEmbedded(t, "--focus", "taint/identity", "--scheduler-config", "scheduler.yaml").
		withFile("scheduler.yaml", schedulerHeader+"profiles: [{plugins: {multiPoint: {enabled: [{name: NoSuchPlugin}]}}}]").
		start().exits(3)
	i.Expect(i.stdout()).To(MatchRegexp(`(?s)PROBLEM kube-scheduler died.*NoSuchPlugin`))
}
