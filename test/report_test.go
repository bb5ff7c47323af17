//go:build linux

package test

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/shakedown/shakedown/internal/output"
	"github.com/shakedown/shakedown/reports"
)

func TestLimitsJudgeARunAndJudgeItAgain(t *testing.T) {
	const strict = "slos:\n  replacement: {max: 0s}\n"
	run := onEmbedded(t, "--focus", "lifecycle/replace-deleted", "--config", "limits.yaml").withFile("limits.yaml", strict).start().exits(1)
	run.Expect(run.stdout()).To(SatisfyAll(MatchRegexp(`\nreplacement +1 .*\(limit 0s\)`), ContainSubstring("FAIL slo/replacement: want max at most 0s, got")))
	run.Expect(run.report().Specs).To(ConsistOf(HaveField("Verdict", reports.Pass)))
	run.Expect(run.artifact("junit.xml")).To(ContainSubstring(`tests="2" failures="1"`))
	saved, report, history := filepath.Join(run.work, "artifacts"), run.artifact("report.json"), string(run.artifact("history.jsonl"))
	run.Expect(history).To(MatchRegexp(`"stage":"injected".*"probe":true`))

	again := func(t *testing.T, limits string, args ...string) *invocation {
		t.Helper()
		return prepare(t, append([]string{"report", saved, "--config", "limits.yaml"}, args...)...).withFile("limits.yaml", limits).withEnv("PATH=")
	}
	// edited has the run in its working folder, with another history.
	edited := func(t *testing.T, history string) *invocation {
		t.Helper()
		return prepare(t, "report", ".", "--config", "loose.yaml").withFile("loose.yaml", "slos: {replacement: {max: 1m}}").
			withFile("report.json", string(report)).withFile("history.jsonl", history)
	}
	t.Run("with its own limits", func(t *testing.T) { prepare(t, "report", saved).start().exits(1) })
	t.Run("with a file that sets none", func(t *testing.T) { again(t, "timing: {slack: 2s}").start().exits(1) })
	t.Run("with looser ones, into another folder", func(t *testing.T) {
		i := again(t, "\ufeffslos:\r\n  replacement: {max: 1m}\r\n", "--out", "artifacts").start().exits(0)
		i.Expect(i.report().Verdict).To(Equal(reports.Pass))
		i.Expect(i.artifact("history.jsonl")).To(BeEquivalentTo(history))
		i.Expect(run.artifact("report.json")).To(Equal(report))
	})
	t.Run("with one that has no sample", func(t *testing.T) {
		i := again(t, "slos: {detection: {p99: 1m}}").start().exits(3)
		i.Expect(i.stdout()).To(ContainSubstring("INCONCLUSIVE slo/detection"))
	})
	t.Run("with a history that breaks an invariant", func(t *testing.T) {
		i := edited(t, strings.ReplaceAll(history, `"ready":true,"labels"`, `"ready":true,"unschedulable":true,"labels"`)).start().exits(1)
		i.Expect(i.stdout()).To(ContainSubstring("FAIL lifecycle/replace-deleted: want no binding against a cordon"))
	})
	t.Run("before it has ended", func(t *testing.T) {
		i := edited(t, history)
		i.withFile("report.json", strings.Replace(strings.Replace(string(report), `"verdict": "fail"`, `"verdict": "inconclusive"`, 1), `"slos"`, `"none"`, 1))
		i.start().exits(3)
	})
	t.Run("after it was killed within a line", func(t *testing.T) {
		killed := func(history string) *invocation {
			unfinished := strings.Replace(string(report), `"verdict": "fail"`, `"verdict": "inconclusive"`, 1)
			unfinished = strings.Replace(unfinished, `"unfinished": false`, `"unfinished": true`, 1)
			return prepare(t, "report", ".", "--out", "artifacts").withFile("report.json", unfinished).withFile("history.jsonl", history)
		}
		i := killed(history + `{"spec":"next/one","at`).start().exits(1)
		i.Expect(i.artifact("history.jsonl")).To(BeEquivalentTo(history))
		killed(history[:len(history)-10]).isRefused("it is cut short")
	})
	t.Run("refusals", func(t *testing.T) {
		again(t, "slos:\n  startup: {p99: 5}").isRefused(`limits.yaml: line 2: "5" is not a duration`)
		again(t, "timing: {slack: 1s}").isRefused("timing.slack is 1s, and the run had 2s")
		again(t, "", "--out", saved).isRefused("it is the one being read")
		edited(t, history[:strings.LastIndex(history, "\n{")+1]).isRefused("it is cut short")
		edited(t, history[:len(history)-10]).isRefused("history.jsonl: line ")
	})
}

func TestEveryStoredRunIsJudgedAgainToTheSameVerdict(t *testing.T) {
	samples, _ := filepath.Glob("../reports/testdata/*")
	NewWithT(t).Expect(samples).NotTo(BeEmpty())
	for _, sample := range samples {
		folder, _ := filepath.Abs(sample)
		stored, err := output.Saved(folder).Report()
		i := prepare(t, "report", folder, "--out", "artifacts").start()
		i.Expect(err).NotTo(HaveOccurred())
		i.Eventually(i.session).Should(gexec.Exit())
		if stored.Shard != nil { // alone, it lacks the others
			i.Expect(i.report()).To(SatisfyAll(HaveField("Verdict", reports.Inconclusive),
				HaveField("Specs", ContainElement(HaveField("Measurements", stored.Specs[0].Measurements)))), sample)
			continue
		}
		way, _ := filepath.Rel(filepath.Join(i.work, "artifacts"), folder)
		for n, spec := range stored.Specs {
			stored.Specs[n].Detail = strings.Replace(spec.Detail, "\nevidence: ", "\nevidence: "+way+"/", 1)
			if spec.Evidence != "" {
				stored.Specs[n].Evidence = filepath.Join(way, spec.Evidence)
			}
			if spec.Logs != "" {
				stored.Specs[n].Logs = filepath.Join(way, spec.Logs)
			}
		}
		i.Expect(i.report()).To(SatisfyAll(HaveField("Verdict", stored.Verdict), HaveField("Specs", stored.Specs)), sample)
	}
}

func TestAStoredRunThatWasKilledIsSaidToBe(t *testing.T) {
	saved, _ := filepath.Abs("../reports/testdata/v1-killed")
	i := prepare(t, "report", saved, "--out", "artifacts").start().exits(3)
	i.Expect(i.artifact("summary.md")).To(SatisfyAll(ContainSubstring("It was killed"), ContainSubstring("not confirmed")))
}

func TestARehearsalIsJudgedAgainWithTodaysWaivers(t *testing.T) {
	const (
		stall   = "waivers:\n- {code: drain-stalls, object: '*/pay', reason: agreed, expires: 2999-01-01}\n"
		unknown = "- {code: unmodelled, object: Kafka/*, reason: tried, expires: 2999-01-01}\n"
	)
	saved, _ := filepath.Abs("../reports/testdata/v1-rehearsal")
	again := func(folder, waivers string) *invocation {
		return prepare(t, "report", folder, "--config", "waivers.yaml", "--out", "artifacts").withFile("waivers.yaml", waivers)
	}
	i := prepare(t, "report", saved).start().exits(1)
	i.Expect(i.stdout()).To(SatisfyAll(ContainSubstring("\nNO-GO upgrade, v1.23.6 to v1.24.3"), ContainSubstring("matches no finding")))
	again(saved, stall).start().exits(3)
	again(saved, "waivers: [{code: outage}]").isRefused("waivers.yaml: line 1: the waiver lacks")

	waived := again(saved, stall+unknown).start().exits(0)
	waived.Expect(waived.stdout()).To(ContainSubstring("\nGO upgrade"))
	waived.Expect(waived.artifact("junit.xml")).To(ContainSubstring(`tests="4" failures="0" errors="0" skipped="2"`))
	folder := filepath.Join(waived.work, "artifacts")
	prepare(t, "report", folder).start().exits(0)
	again(folder, "").start().exits(1)

	edited := func(old, replacement string) *invocation {
		report := strings.ReplaceAll(string(waived.artifact("report.json")), old, replacement)
		return prepare(t, "report", ".").withFile("report.json", report).withFile("history.jsonl", string(waived.artifact("history.jsonl")))
	}
	i = edited("2999-01-01", "2020-01-01").start().exits(1)
	i.Expect(i.stdout()).To(ContainSubstring("has expired: its last day was 2020-01-01"))
	for _, unfinished := range []string{`"inconclusive", "problems": ["still running"]`, `"inconclusive", "interrupted": true`, `"inconclusive"`} {
		edited(`"pass"`, unfinished).start().exits(3)
	}
}
