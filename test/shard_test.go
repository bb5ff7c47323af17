//go:build linux

package test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/reports"
)

func TestShardsAreJudgedAsOneRun(t *testing.T) {
	const limit = "slos: {replacement: {max: 1m}}"
	shard := func(which string) *invocation {
		return onEmbedded(t, "--focus", "^(lifecycle/replace-deleted|dns/host-network)$", "--shard", which, "--procs", "1").start()
	}
	// The first is left with a spec that it must skip.
	skipped, passed := shard("1/2"), shard("2/2")
	first, second := filepath.Join(skipped.exits(3).work, "artifacts"), filepath.Join(passed.exits(0).work, "artifacts")
	passed.Expect(passed.artifact("summary.md")).To(ContainSubstring("This is one shard."))

	whole := prepare(t, "report", second, first, "--config", "limit.yaml", "--out", "artifacts").withFile("limit.yaml", limit).start().exits(0)
	whole.Expect(whole.report()).To(SatisfyAll(
		HaveField("Specs", HaveExactElements(HaveField("Verdict", reports.Skipped), HaveField("Verdict", reports.Pass))),
		HaveField("SLOs", ContainElement(SatisfyAll(HaveField("Name", "replacement"), HaveField("Verdict", reports.Pass)))),
		HaveField("Joined.Seeds", HaveExactElements(HaveValue(Equal(skipped.report().Seed)), HaveValue(Equal(passed.report().Seed)))),
	))
	whole.Expect(os.ReadDir(filepath.Join(whole.work, "artifacts", whole.report().Specs[1].Logs))).NotTo(BeEmpty())
	whole.Expect(whole.artifact("summary.md")).To(MatchRegexp("Only the specs of.*--focus.*replace-deleted"))
	prepare(t, "report", filepath.Join(whole.work, "artifacts")).start().exits(0)

	for _, folders := range [][]string{{second}, {second, "never-began"}} {
		partial := prepare(t, append([]string{"report", "--out", "artifacts"}, folders...)...).start().exits(3)
		partial.Expect(partial.artifact("summary.md")).To(SatisfyAll(HavePrefix("# shakedown: INCONCLUSIVE"), ContainSubstring("shard 1/2 is missing")))
		prepare(t, "report", filepath.Join(partial.work, "artifacts")).start().exits(3)
	}
	prepare(t, "report", second, second).isRefused("are both shard 2/2")
	prepare(t, "report", second, storedSample("v1")).isRefused("is not a shard")
}
