package framework

import (
	"context"
	"slices"

	"github.com/shakedown/shakedown/clusters"
)

// A variant is one body of a spec, and the capabilities that it needs.
type variant struct {
	needs []clusters.Capability
	body  func(context.Context, *Fixture)
}

// Otherwise gives the spec a second body, with needs of its own, for an existing cluster that lacks those of the first.
func (d Declaration) Otherwise(body func(context.Context, *Fixture), needs ...clusters.Capability) Declaration {
	d.otherwise = &variant{needs, body}
	return d
}

// OnOneNode says that the spec holds even where A and B are the same node.
func (d Declaration) OnOneNode() Declaration {
	d.oneNode = true
	return d
}

// On returns the capabilities that the spec would use on the cluster, or else why it would be skipped.
func (d Description) On(cluster clusters.Info) (used []clusters.Capability, skip string) {
	chosen, skip := catalogue[d.ID].choose(cluster)
	return chosen.needs, skip
}

func (d Declaration) choose(cluster clusters.Info) (chosen variant, skip string) {
	chosen = variant{d.description.Needs, d.body}
	skip = d.skipReason(chosen, cluster)
	if skip != "" && d.otherwise != nil && !cluster.Has(clusters.Own) {
		chosen = *d.otherwise
		skip = d.skipReason(chosen, cluster)
	}
	return chosen, skip
}

func (d Declaration) skipReason(chosen variant, cluster clusters.Info) string {
	needs := chosen.needs
	if !d.oneNode {
		needs = append(slices.Clone(needs), clusters.SecondNode)
	}
	for _, need := range needs {
		if cluster.Has(need) {
			continue
		}
		if why := cluster.Lacks[need]; why != "" {
			return "needs " + string(need) + ": " + why
		}
		return "needs " + string(need)
	}
	return ""
}
