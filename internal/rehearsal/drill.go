package rehearsal

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/output/prose"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/internal/rehearsal/twin"
	"github.com/shakedown/shakedown/reports"
)

// A drill is one repeat of a rehearsal.
type drill struct {
	*rehearsal
	twin     *twin.Twin
	progress func(done int, what string)
	// baseline has the Ready replicas that each workload began with.
	baseline map[*model.Workload]int
	// moved has the workloads that lost a pod and are not yet whole again.
	moved map[*model.Workload]*shortfall

	found ledger
	// forcing has, while a stall is being forced, the stall of each workload that was refused. Under nil is the first.
	forcing    map[*model.Workload]*entry
	recoveries []reports.Recovery
	// The notes are made from these. lostEmptyDir is by owner.
	kubeadmDid, remarks []string
	lostEmptyDir        map[string]bool
}

func newDrill(r *rehearsal, built *twin.Twin) *drill {
	d := &drill{rehearsal: r, twin: built, baseline: map[*model.Workload]int{}, moved: map[*model.Workload]*shortfall{}, lostEmptyDir: map[string]bool{}}
	d.takeBaseline()
	return d
}

func (d *drill) takeBaseline() {
	for _, workload := range d.plan.Workloads {
		d.baseline[workload] = d.twin.Ready(workload)
	}
}

func (d *drill) play(ctx context.Context) error {
	defer d.reportDoubts()
	d.reportDoubts()
	if err := d.findPiles(ctx); err != nil {
		return err
	}
	if d.options.Drill != Upgrade {
		return d.loseEach(ctx)
	}
	if err := d.findStuckRollouts(ctx); err != nil {
		return err
	}
	return d.upgrade(ctx)
}

func (d *drill) reportDoubts() {
	for _, kind := range slices.Sorted(maps.Keys(d.plan.Missing)) {
		d.found.add(entry{
			code: finding.Unmodelled, object: "Kind/" + kind,
			message: fmt.Sprintf("the snapshot has no %s: %s", kind, d.plan.Missing[kind]),
			fix:     fmt.Sprintf(`add the %s objects to the input, or take it with "shakedown snapshot" and a role that may list them`, kind),
		})
	}
	for _, object := range slices.Sorted(maps.Keys(d.twin.Refused)) {
		d.found.add(entry{
			code: finding.Unmodelled, object: object, fix: "correct the object in the snapshot",
			message: "the twin's API server refused it: " + d.twin.Refused[object],
		})
	}
	for _, workload := range d.plan.Workloads {
		if doubt := d.twin.Unmodelled(workload); doubt != "" {
			d.found.add(about(workload, finding.Unmodelled, doubt, "correct that, or check this workload by hand and waive the finding"))
		}
	}
}

// about begins a finding. It names the workload where that is not the object itself.
func about(workload *model.Workload, code finding.Code, message, fix string, nodes ...string) entry {
	if workload.Name != workload.Owner {
		message = workload.Name + ": " + message
	}
	return entry{code: code, object: workload.Owner, message: message, fix: fix, nodes: nodes, services: workload.Services}
}

// report records a finding, under the stall that is being forced if there is one. What the twin
// shows of a workload that it doubts means nothing, so that is dropped, and the result is nil.
func (d *drill) report(workload *model.Workload, code finding.Code, message, fix string, nodes ...string) *entry {
	if d.twin.Unmodelled(workload) != "" {
		return nil
	}
	book := &d.found
	if stall := d.stallOf(workload); stall != nil && code != finding.Unmodelled && code != finding.WebhookDown {
		book = &stall.caused
	}
	return book.add(about(workload, code, message, fix, nodes...))
}

func (d *drill) stallOf(workload *model.Workload) *entry {
	if stall := d.forcing[workload]; stall != nil {
		return stall
	}
	return d.forcing[nil]
}

func (d *drill) workloadOf(pod *corev1.Pod) *model.Workload { return d.twin.GroupOf(pod).Workload }

// staysWithItsNode is true of the pods that no drain or loss moves.
func (d *drill) staysWithItsNode(pod *corev1.Pod) bool {
	kind := d.workloadOf(pod).Kind
	return kind == model.Daemon || kind == model.Static
}

func (d *drill) notes() []string {
	notes := slices.Concat(d.kubeadmDid, d.remarks)
	if len(d.lostEmptyDir) > 0 {
		notes = append(notes, fmt.Sprintf("workloads that lose what is in an emptyDir (%d): %s", len(d.lostEmptyDir), prose.First(3, slices.Sorted(maps.Keys(d.lostEmptyDir)))))
	}
	return notes
}
