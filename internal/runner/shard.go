package runner

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/reports"
)

// share returns the specs that fall to --shard, and all of them without it. They are dealt out like cards,
// the slow ones first, so the shards take about as long. The seed plays no part: each machine may have its own.
func (o Options) share(chosen []framework.Description) ([]framework.Description, *reports.Shard, error) {
	if o.Shard == "" {
		return chosen, nil, nil
	}
	before, after, _ := strings.Cut(o.Shard, "/")
	index, indexErr := strconv.Atoi(before)
	count, countErr := strconv.Atoi(after)
	switch {
	case indexErr != nil || countErr != nil || index < 1 || index > count:
		return nil, nil, fmt.Errorf("--shard %q names no shard: use I/N with I from 1 to N, such as 1/3", o.Shard)
	case count > len(chosen):
		return nil, nil, fmt.Errorf("--shard %s leaves a shard with no spec: use at most %d", o.Shard, len(chosen))
	}
	shard := &reports.Shard{Index: index, Count: count}
	var own []framework.Description
	slowDealt, othersDealt := 0, len(slices.DeleteFunc(slices.Clone(chosen), func(spec framework.Description) bool { return !isSlow(spec) }))
	for _, spec := range chosen {
		dealt := &othersDealt
		if isSlow(spec) {
			dealt = &slowDealt
		}
		if *dealt%count == index-1 {
			own = append(own, spec)
		}
		*dealt++
		shard.Chosen = append(shard.Chosen, spec.ID)
	}
	return own, shard, nil
}

func isSlow(spec framework.Description) bool { return slices.Contains(spec.Labels, "slow") }
