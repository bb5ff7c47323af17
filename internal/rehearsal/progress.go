package rehearsal

import (
	"fmt"
	"time"

	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/reports"
)

// redrawEvery limits the progress line, whose time left takes a look at every step.
const redrawEvery = 100 * time.Millisecond

// progress is that of one simulation.
type progress struct {
	*rehearsal
	steps  []step
	inBulk func(*model.Workload) bool
	// efforts are those in its twin, and oneByOne those in the repeat of a close call.
	efforts, oneByOne efforts
	// done counts the steps that were over at reachedAt, which is zero until the first begins.
	done      int
	reachedAt time.Time
}

func (r *rehearsal) newProgress(steps []step, inBulk func(*model.Workload) bool) *progress {
	never := func(*model.Workload) bool { return false }
	return &progress{rehearsal: r, steps: steps, inBulk: inBulk, efforts: r.effortsWith(inBulk), oneByOne: r.effortsWith(never)}
}

// reach notes that so many steps are over.
func (p *progress) reach(done int) {
	if !p.reachedAt.IsZero() {
		p.pace.took += time.Since(p.reachedAt)
	}
	p.pace.done += p.efforts.of(p.steps[p.done:done])
	p.done, p.reachedAt = done, time.Now()
}

func (p *progress) show(what string) {
	unit := "node"
	if p.options.Kind == reports.ZoneLoss {
		unit = "zone"
	}
	if p.mayRedraw() {
		p.console.Progress(p.done, len(p.steps), unit, what+ofRepeat(p.repeats), p.timeLeft())
	}
}

func (p *progress) timeLeft() time.Duration { return p.pace.timeFor(allowance * p.left()) }

func (p *progress) left() effort {
	askedFor := effort(max(0, p.options.Repeat-p.repeats)) * (p.toBuild() + p.efforts.of(p.steps))
	return p.efforts.of(p.steps[p.done:]) + askedFor + p.toRepeat(p.judge.CloseCallsSoFar()) + p.toRecord()
}

// toRepeat is the effort of the repeats that are still to come for the close calls at those nodes.
func (p *progress) toRepeat(at []string) effort {
	more := effort(p.repeatsOfACloseCall(p.soFar.blocked) - max(p.repeats, p.options.Repeat))
	if len(at) == 0 || more <= 0 {
		return 0
	}
	toBegin := p.toReset(p.efforts.of(p.steps))
	if anyInBulk(p.parts.with(at), p.inBulk) {
		toBegin = p.toBuild()
	}
	each := p.oneByOne.of(p.stepsToRepeat(at))
	return toBegin + more*each + (more-1)*p.toReset(each)
}

// toBuild is for the whole cluster, however few of its nodes are steps.
func (p *progress) toBuild() effort {
	var whole effort
	for _, ofNode := range p.efforts {
		whole += max(ofNode, effortOfANode)
	}
	return effortToStart + shareToPlace*whole + p.toRecord()
}

// toReset is given the effort of the steps to undo. Losses have been undone as they went.
func (p *progress) toReset(steps effort) effort {
	if p.options.Kind != reports.Upgrade {
		steps = 0
	}
	return effortToRestart + shareToPlace*steps + p.toRecord()
}

func (p *progress) toRecord() effort { return effortToRecord * effort(p.result.Rehearsal.Pods) }

// showLoading gives no time left, since nothing yet says how long the steps will take.
func (r *rehearsal) showLoading(done, total int) {
	if r.mayRedraw() {
		r.console.Progress(done, total, "pod", "building the twin"+ofRepeat(r.repeats+1), 0)
	}
}

func (r *rehearsal) mayRedraw() bool {
	if time.Since(r.drawnAt) < redrawEvery {
		return false
	}
	r.drawnAt = time.Now()
	return true
}

func ofRepeat(repeat int) string {
	if repeat == 1 {
		return ""
	}
	return fmt.Sprintf(" (repeat %d)", repeat)
}
