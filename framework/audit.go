package framework

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/onsi/ginkgo/v2"

	"github.com/shakedown/shakedown/internal/history/invariant"
	"github.com/shakedown/shakedown/internal/history/judge"
	"github.com/shakedown/shakedown/internal/history/recorder"
	"github.com/shakedown/shakedown/internal/runner/workerapi"
	"github.com/shakedown/shakedown/reports"
)

// An auditState tracks how much of the history has been checked against the invariants, and sent to the runner.
type auditState struct {
	auditor *invariant.Auditor
	// audited and sent count the leading entries of the recorder's history that have been checked, and sent.
	audited, sent int
	// checkpointed is true once there has been a checkpoint.
	checkpointed bool
}

func (l *auditState) audit(history reports.History) {
	for _, entry := range history[l.audited:] {
		l.auditor.Observe(entry)
	}
	l.audited = len(history)
}

// Checkpoint keeps the memory of a long spec bounded. It judges the history so far, sends it to the report,
// and forgets all of it but the present state of the nodes and pods. Of the measurements with one name,
// only the longest stays. Call it when no fault is in force.
func (f *Fixture) Checkpoint() {
	ginkgo.GinkgoHelper()
	history := f.History()
	f.log.audit(history)
	if violation := f.log.auditor.Violation(); violation != "" {
		ginkgo.Fail(violation)
	}
	if inconclusive := whyInconclusive(history); inconclusive != "" {
		f.endInconclusive("the history is unreliable: ", inconclusive)
	}
	f.worker.runner.Send(workerapi.Event{Part: history[f.log.sent:]})
	kept := f.recorder.Forget(len(history))
	f.log.audited, f.log.sent, f.log.checkpointed = kept, kept, true

	slices.SortStableFunc(f.measurements, func(a, b reports.Measurement) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(b.Seconds, a.Seconds))
	})
	f.measurements = slices.CompactFunc(f.measurements, func(a, b reports.Measurement) bool { return a.Name == b.Name })
	if output, ok := ginkgo.GinkgoWriter.(interface{ Truncate() }); ok {
		output.Truncate()
	}
}

// closeLog ends the recording, and returns the history and any violation of an invariant.
func (f *Fixture) closeLog(ctx context.Context) (reports.History, string) {
	// What excuses one of the last acts may still be on its way.
	f.log.audit(f.History())
	if f.log.auditor.FinalViolation() != f.log.auditor.Violation() {
		select {
		case <-time.After(recorder.MaxLag):
		case <-ctx.Done():
		}
	}
	f.recorder.Stop()
	history := f.History()
	f.log.audit(history)
	return history, f.log.auditor.FinalViolation()
}

func whyInconclusive(history reports.History) string {
	return cmp.Or(judge.CloudTrouble(history), judge.WhyInconclusive(history, reports.SecondsOf(recorder.MaxLag)))
}
