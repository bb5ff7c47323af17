package rules

import (
	"cmp"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/finding/replay"
	"github.com/shakedown/shakedown/reports"
)

// A judge applies the rules to one repeat.
type judge struct {
	*replay.Cluster
	rules []rule

	found      finding.Set
	notes      []string
	recoveries []reports.Recovery
	// stalls has, while a blocked drain is being forced, the finding of each workload that blocked it. firstStall is the first of them.
	stalls     map[*replay.Workload]*finding.Draft
	firstStall *finding.Draft
}

func newJudge() *judge {
	return &judge{Cluster: replay.New(), rules: all()}
}

func (j *judge) see(entry reports.Entry) {
	j.Apply(entry)
	for _, apply := range j.rules {
		apply(j, entry)
	}
	if entry.Steady != nil {
		j.stalls, j.firstStall = nil, nil
	}
}

// about begins a finding on a workload's owner. It names the workload where that is not the owner itself.
func about(workload *replay.Workload, code finding.Code, message, fix string, nodes ...string) finding.Draft {
	if workload.Name != workload.Owner {
		message = workload.Name + ": " + message
	}
	return finding.Draft{Code: code, Object: workload.Owner, Message: message, Fix: fix, Nodes: nodes, Services: workload.Services}
}

// report records a finding on a workload, under the drain that is being forced if there is one.
func (j *judge) report(workload *replay.Workload, code finding.Code, message, fix string, nodes ...string) *finding.Draft {
	return j.reportUnder(j.stallOf(workload), workload, code, message, fix, nodes...)
}

// reportUnder takes a nil stall for a finding of its own. What the history shows of an unmodelled workload
// means nothing, so that is dropped, and the result is nil.
func (j *judge) reportUnder(stall *finding.Draft, workload *replay.Workload, code finding.Code, message, fix string, nodes ...string) *finding.Draft {
	if workload.Unmodelled {
		return nil
	}
	set := &j.found
	if stall != nil && code != finding.Unmodelled && code != finding.WebhookDown {
		set = &stall.Caused
	}
	return set.Add(about(workload, code, message, fix, nodes...))
}

// stallOf returns the blocked drain whose forcing is what happens to the workload now, or nil.
func (j *judge) stallOf(workload *replay.Workload) *finding.Draft {
	return cmp.Or(j.stalls[workload], j.firstStall)
}
