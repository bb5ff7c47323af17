package rehearsal

import (
	"context"
	"slices"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/rehearsal/twin"
	"github.com/shakedown/shakedown/reports"
)

const (
	// A close call is repeated up to mostCloseCalls times. In a larger cluster it is fewer, so that all take about as long as closeCallNodes nodes.
	mostCloseCalls = 16
	closeCallNodes = 200
	// lossCost is what putting the twin back after a loss takes, in drains of a node.
	lossCost = 3
	// fewestWithABlocker is how many repeats it takes to say how often a blocker is seen.
	fewestWithABlocker = 3
)

// wantsAnotherOrder is true after a close call, until the rehearsal has seen a blocker or done enough.
func (r *rehearsal) wantsAnotherOrder() bool {
	if r.repeats >= r.repeatsOfACloseCall(false) {
		return false
	}
	result := r.judge.Result()
	return result.CloseCall != "" && r.repeats < r.repeatsOfACloseCall(r.hasBlocker(result.Findings))
}

// repeatsOfACloseCall counts the first too.
func (r *rehearsal) repeatsOfACloseCall(withABlocker bool) int {
	most := min(mostCloseCalls, max(2, closeCallNodes/r.cost()))
	fewest := fewestWithABlocker
	if r.trial != nil {
		most, fewest = max(most, r.trial.repeats()), 1
	}
	switch {
	case !r.options.Explore:
		return 1
	case withABlocker:
		return min(most, fewest)
	default:
		return most
	}
}

// explore repeats the steps that were close calls, with the pods evicted in other orders.
// It returns early if that takes a twin with fewer pods in bulk, since those have no ties to break.
func (r *rehearsal) explore(ctx context.Context, built *twin.Twin) error {
	for r.wantsAnotherOrder() {
		at := r.judge.Result().CloseCallAt
		parts := r.parts.with(at)
		for _, part := range parts {
			r.parts.oneByOne[part] = true
		}
		if anyInBulk(parts, built.InBulk) {
			return nil
		}
		if err := built.Reset(ctx); err != nil {
			return built.RootCause(err)
		}
		s := r.newSimulation(built, r.stepsToRepeat(at))
		s.order = orderOf(r.repeats, built)
		if err := s.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// stepsToRepeat is given the nodes of the close calls.
func (r *rehearsal) stepsToRepeat(at []string) []step {
	parts := r.parts.with(at)
	switch {
	case len(parts) == 0:
		return r.steps
	case r.options.Kind == reports.Upgrade:
		// Each drain follows from those before it, and another part's new nodes may count towards the same limit.
		return stepsWith(r.steps, nodesOf(slices.Concat(parts, r.parts.with(r.scaledUpLike))))
	default:
		return stepsWith(r.steps, at)
	}
}

// cost is that of one repeat, in drains of a node.
func (r *rehearsal) cost() (nodes int) {
	for _, step := range r.steps {
		nodes += len(step.nodes)
	}
	if r.options.Kind != reports.Upgrade {
		nodes += lossCost * len(r.steps)
	}
	return nodes
}

// hasBlocker passes over one that is waived or that a trial expects, behind which another may hide.
func (r *rehearsal) hasBlocker(findings []reports.Finding) bool {
	findings = slices.Clone(findings)
	if r.trial != nil {
		findings = slices.DeleteFunc(findings, r.trial.expects)
	}
	return r.judged(findings, finding.Blocker).Verdict == reports.Fail
}
