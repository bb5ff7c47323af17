package rehearsal

import (
	"fmt"
	"slices"

	"github.com/shakedown/shakedown/internal/rehearsal/partition"
	"github.com/shakedown/shakedown/reports"
)

// selectShard keeps the steps of --shard. Each shard builds the whole twin, and they all divide the steps in the same way.
func (r *rehearsal) selectShard() error {
	if r.options.Shard == "" {
		return nil
	}
	shard, err := reports.ParseShard(r.options.Shard)
	if err != nil {
		return err
	}
	groups, why := slices.Collect(slices.Chunk(r.steps, 1)), "losses to simulate"
	if r.options.Kind == reports.Upgrade {
		groups, why = r.independentSteps(), "sets of nodes that share no workload, webhook, operator or autoscaler's limit"
	}
	if shard.Count > len(groups) {
		return fmt.Errorf("--shard %s leaves a shard with nothing to do: use at most %d, which is the number of %s", r.options.Shard, len(groups), why)
	}
	for _, step := range r.steps {
		shard.Chosen = append(shard.Chosen, step.name)
	}
	r.steps, r.result.Shard = stepsWith(r.steps, deal(groups, shard.Count)[shard.Index-1]), shard
	return nil
}

func (r *rehearsal) independentSteps() (groups [][]step) {
	for _, part := range partition.Independent(r.model, r.nodesToSplit()) {
		if steps := stepsWith(r.steps, part.Nodes); len(steps) > 0 {
			groups = append(groups, steps)
		}
	}
	return groups
}

// deal returns the nodes of each shard. The largest group goes first, and each to the shard that has fewest.
func deal(groups [][]step, shards int) [][]string {
	slices.SortStableFunc(groups, func(a, b []step) int { return len(b) - len(a) })
	dealt := make([][]string, shards)
	for _, group := range groups {
		fewest := 0
		for i := range dealt {
			if len(dealt[i]) < len(dealt[fewest]) {
				fewest = i
			}
		}
		for _, step := range group {
			dealt[fewest] = append(dealt[fewest], step.nodes...)
		}
	}
	return dealt
}
