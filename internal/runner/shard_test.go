package runner

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/internal/testsupport/seeded"
	"github.com/shakedown/shakedown/reports"
)

// drawShards shards some specs, and returns a report for each shard in which they all passed.
func drawShards(t *rapid.T) (chosen []framework.Description, parts []part) {
	for n, labels := range rapid.SliceOfN(rapid.SampledFrom([][]string{nil, {"slow"}}), 1, 30).Draw(t, "labels") {
		chosen = append(chosen, framework.Description{ID: fmt.Sprint("area/", n), Labels: labels})
	}
	count := rapid.IntRange(1, len(chosen)).Draw(t, "count")
	for index := range count {
		own, shard, err := Options{Shard: fmt.Sprintf("%d/%d", index+1, count), Seed: int64(index)}.selectShard(chosen)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		each := part{fmt.Sprint("shard-", index+1), reports.Report{Shard: shard}}
		for _, spec := range own {
			each.Specs = append(each.Specs, reports.Spec{ID: spec.ID, Title: fmt.Sprint(isSlow(spec)), Verdict: reports.Pass})
		}
		parts = append(parts, each)
	}
	return chosen, parts
}

func TestShardsShareTheSpecsEvenly(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		chosen, parts := drawShards(t)
		var (
			assigned    []string
			sizes, slow []int
		)
		for _, each := range parts {
			sizes, slow = append(sizes, len(each.Specs)), append(slow, 0)
			for _, spec := range each.Specs {
				assigned = append(assigned, spec.ID)
				if spec.Title == "true" {
					slow[len(slow)-1]++
				}
			}
		}
		g.Expect(assigned).To(SatisfyAll(HaveLen(len(chosen)), ConsistOf(parts[0].Shard.Chosen)))
		g.Expect([]int{slices.Max(sizes) - slices.Min(sizes), slices.Max(slow) - slices.Min(slow)}).To(HaveEach(BeNumerically("<=", 1)))
	})
}

func TestJoinedShardsPassOnlyIfAllAreThereAndWell(t *testing.T) {
	breakers := map[string]func([]part) []part{
		"":            func(parts []part) []part { return parts },
		"missing":     func(parts []part) []part { return parts[1:] },
		"cut short":   func(parts []part) []part { parts[0].Specs = parts[0].Specs[1:]; return parts },
		"interrupted": func(parts []part) []part { parts[0].Interrupted = true; return parts },
		"troubled":    func(parts []part) []part { parts[0].Problems = []string{"etcd died"}; return parts },
		"stale": func(parts []part) []part {
			parts[0].StartedAt = parts[0].StartedAt.Add(-23 * time.Hour)
			if len(parts) == 1 {
				return nil
			}
			return parts
		},
		"killed": func(parts []part) []part {
			parts[0].Verdict = reports.Inconclusive
			parts[0].Report = explainUnfinished(parts[0].Report)
			return parts
		},
	}
	for name, breakIt := range breakers {
		seeded.Check(t, func(t *rapid.T) {
			g := NewWithT(t)
			chosen, parts := drawShards(t)
			if parts = breakIt(rapid.Permutation(parts).Draw(t, "order")); len(parts) == 0 {
				return
			}
			whole, err := join(parts, "")
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(whole.Specs).To(HaveLen(len(chosen)))
			g.Expect(verdict(whole) == reports.Pass).To(Equal(name == ""), name)
		})
	}
}

func TestJoiningGoesByFieldsAndNotByWording(t *testing.T) {
	g := NewWithT(t)
	shard := func(index int, spec reports.Spec) part {
		return part{"", reports.Report{Shard: &reports.Shard{Index: index, Count: 2, Chosen: []string{"a/a", "b/b"}}, Specs: []reports.Spec{spec}}}
	}
	passed, skipped := shard(1, reports.Spec{ID: "a/a", Verdict: reports.Pass}), shard(2, reports.Spec{ID: "b/b", Verdict: reports.Skipped})
	skipped.Problems, skipped.AllSkipped = []string{"only skips"}, "only skips"
	g.Expect(join([]part{passed, skipped}, "")).To(WithTransform(verdict, Equal(reports.Pass)))
	passed.Unfinished = true
	g.Expect(join([]part{passed, skipped}, "")).To(WithTransform(verdict, Equal(reports.Inconclusive)))
}

func TestAJoinedSpecPointsToItsShardsLogs(t *testing.T) {
	failed := reports.Spec{ID: "a/a", Verdict: reports.Fail, Logs: "logs/cluster-1", Evidence: "logs/specs/a/a", Detail: "step: wait\nsee logs/specs/a/a"}
	whole, err := join([]part{
		{"out/shard-1", reports.Report{Shard: &reports.Shard{Index: 1, Count: 1, Chosen: []string{"a/a"}}, Specs: []reports.Spec{failed}}},
	}, "out")
	NewWithT(t).Expect(whole.Specs, err).To(ConsistOf(SatisfyAll(
		HaveField("Logs", "shard-1/logs/cluster-1"), HaveField("Evidence", "shard-1/logs/specs/a/a"),
		HaveField("Detail", "step: wait\nsee shard-1/logs/specs/a/a"))))
}

func TestShardsOfDifferentRunsAreRefused(t *testing.T) {
	for want, edit := range map[string]func(*part){
		"is not a shard":            func(p *part) { p.Shard = nil },
		"are both shard 1/2":        func(p *part) { p.Shard.Index = 1 },
		"which cannot be":           func(p *part) { p.Shard.Index = 3 },
		"the number of shards":      func(p *part) { p.Shard.Count = 3 },
		"the chosen specs":          func(p *part) { p.Shard.Chosen[0] = "z/z" },
		"shakedown's version":       func(p *part) { p.Tool = "v2" },
		"flags or configuration":    func(p *part) { p.Inputs = []reports.Input{{Flag: "--soak", Value: "1h"}} },
		"their SLOs' limits":        func(p *part) { p.SLOs[0].Quantiles[0].LimitSeconds = new(reports.Seconds(60)) },
		"the cluster or its timing": func(p *part) { p.Cluster.Version = "v1.31.4" },
		"has z/z, which is not":     func(p *part) { p.Specs = []reports.Spec{{ID: "z/z"}} },
		"has a/a, which is not":     func(p *part) { p.Specs = []reports.Spec{{ID: "a/a"}} },
	} {
		parts := make([]part, 2)
		for i, id := range []string{"a/a", "b/b"} {
			parts[i].Shard = &reports.Shard{Index: i + 1, Count: 2, Chosen: []string{"a/a", "b/b", "c/c"}}
			parts[i].Cluster.Timing.Profile, parts[i].Specs = "fast", []reports.Spec{{ID: id}}
			parts[i].SLOs = []reports.SLO{{Name: "startup", Quantiles: []reports.Quantile{{Name: "max", LimitSeconds: new(reports.Seconds(1))}}}}
		}
		edit(&parts[1])
		_, err := join(parts, "")
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}
