package runner

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/internal/wire"
	"github.com/shakedown/shakedown/reports"
)

// A part is a report, and the folder that it was read from.
type part struct {
	folder string
	reports.Report
}

// join makes one report of shards, for the folder out. It has every chosen spec, and no verdict yet.
func join(parts []part, out string) (reports.Report, error) {
	if err := checkShards(parts); err != nil {
		return reports.Report{}, err
	}
	slices.SortFunc(parts, func(a, b part) int { return a.Shard.Index - b.Shard.Index })
	first := parts[0]
	whole := reports.Report{
		SchemaVersion: reports.SchemaVersion, StartedAt: first.StartedAt, Seed: first.Seed, Cluster: first.Cluster, Tool: first.Tool, Inputs: first.Inputs,
		Focus: first.Focus, LabelFilter: first.LabelFilter, Joined: &reports.Joined{Seeds: make([]*int64, first.Shard.Count)}, Findings: []reports.Finding{},
	}
	results := map[string]reports.Spec{}
	for _, each := range parts {
		each.addTo(&whole)
		for _, spec := range each.Specs {
			if _, twice := results[spec.ID]; twice || !slices.Contains(first.Shard.Chosen, spec.ID) {
				return whole, fmt.Errorf("%s has %s, which is not that shard's", each.folder, spec.ID)
			}
			results[spec.ID] = each.seenFrom(out, spec)
		}
	}
	for i, seed := range whole.Joined.Seeds {
		if seed == nil {
			whole.Problems = append(whole.Problems, fmt.Sprintf("shard %d/%d is missing", i+1, first.Shard.Count))
		}
	}
	for _, id := range first.Shard.Chosen {
		spec, ran := results[id]
		if !ran {
			spec = unproved(framework.Description{ID: id}, "its shard is missing")
		}
		whole.Specs = append(whole.Specs, spec)
	}
	if whole.Count(reports.Skipped) == len(whole.Specs) {
		whole.Problems = append(whole.Problems, nothingRan)
	}
	return whole, nil
}

// addTo adds all but the specs.
func (p part) addTo(whole *reports.Report) {
	whole.Joined.Seeds[p.Shard.Index-1] = &p.Seed
	if p.StartedAt.Before(whole.StartedAt) {
		whole.StartedAt = p.StartedAt
	}
	if p.hadCluster() {
		whole.Cluster = p.Cluster
	}
	whole.Seconds, whole.Interrupted = max(whole.Seconds, p.Seconds), whole.Interrupted || p.Interrupted
	whole.OpenStack = cmp.Or(whole.OpenStack, p.OpenStack)
	// Only their limits are used: the quantiles are taken anew, over all the histories.
	whole.SLOs = append(whole.SLOs, p.SLOs...)
	label := fmt.Sprintf("shard %d/%d: ", p.Shard.Index, p.Shard.Count)
	for _, problem := range p.Problems {
		if problem != nothingRan { // that is for the whole to say
			whole.Problems = append(whole.Problems, label+problem)
		}
	}
	for _, leftover := range p.Leftovers {
		whole.Leftovers = append(whole.Leftovers, label+leftover)
	}
}

// hadCluster is false of a shard that ended before its cluster had said what it is.
func (p part) hadCluster() bool { return p.Cluster.Timing != reports.Timing{} }

// seenFrom returns one of the part's specs with paths that lead to its logs from another folder.
func (p part) seenFrom(other string, spec reports.Spec) reports.Spec {
	if at := strings.LastIndex(spec.Detail, wire.EvidenceLabel); at >= 0 {
		at += len(wire.EvidenceLabel)
		spec.Detail = spec.Detail[:at] + p.pathFrom(other, spec.Detail[at:])
	}
	spec.Logs = p.pathFrom(other, spec.Logs)
	return spec
}

// pathFrom turns a path within the part's folder into one that starts from another folder.
func (p part) pathFrom(other, path string) string {
	from, _ := filepath.Abs(other)
	to, _ := filepath.Abs(filepath.Join(p.folder, path))
	if relative, err := filepath.Rel(from, to); err == nil && path != "" {
		return relative
	}
	return path
}

// checkShards refuses parts that no one command line could have made, since their verdict would be of no one thing.
func checkShards(parts []part) error {
	for i, each := range parts {
		switch shard := each.Shard; {
		case shard == nil || each.Rehearsal != nil:
			return fmt.Errorf("%s is not a shard: only runs with --shard can be joined", each.folder)
		case shard.Index < 1 || shard.Index > shard.Count || shard.Count > len(shard.Chosen):
			return fmt.Errorf("%s claims to be shard %d/%d of %d specs, which cannot be", each.folder, shard.Index, shard.Count, len(shard.Chosen))
		}
		for _, earlier := range parts[:i] {
			if what := earlier.differsFrom(each); what != "" {
				return fmt.Errorf("%s and %s are not shards of one run: they differ in %s", earlier.folder, each.folder, what)
			}
			if earlier.Shard.Index == each.Shard.Index {
				return fmt.Errorf("%s and %s are both shard %d/%d: name one", earlier.folder, each.folder, each.Shard.Index, each.Shard.Count)
			}
		}
	}
	return nil
}

func (p part) differsFrom(other part) string {
	switch {
	case p.Shard.Count != other.Shard.Count:
		return "the number of shards"
	case p.Tool != other.Tool:
		return "shakedown's version"
	case !slices.Equal(p.Shard.Chosen, other.Shard.Chosen):
		return "the chosen specs"
	case !slices.Equal(p.Inputs, other.Inputs):
		return "their flags or configuration"
	case p.hadCluster() && other.hadCluster() && p.Cluster != other.Cluster:
		return fmt.Sprintf("the cluster or its timing (%s %s and %s %s)", p.Cluster.Type, p.Cluster.Version, other.Cluster.Type, other.Cluster.Version)
	default:
		return ""
	}
}
