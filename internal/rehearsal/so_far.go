package rehearsal

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/reports"
)

const (
	// mostShownEarly is how many findings get a line before the end.
	mostShownEarly = 20
	// saveEvery limits how often a new risk has the report saved. What rules out a go is saved at once.
	saveEvery = 10 * time.Second
)

// soFar is what the user has been told of a rehearsal that is under way.
type soFar struct {
	// foreseen are the stalls that the snapshot alone shows.
	foreseen finding.Set
	shown    sets.Set[string]
	// saved counts the findings in the unfinished report, and grave those of them that are more than risks.
	saved, grave int
	savedAt      time.Time
	// blocked is true once a blocker is known that is not waived.
	blocked bool
}

// foresee finds the PDBs that allow no eviction of a pod which a drain must evict. The twin will get to each of them later.
func (r *rehearsal) foresee() {
	if r.options.Kind != reports.Upgrade || slices.ContainsFunc(r.model.Operators, func(o *model.Operator) bool { return o.Budget != "" }) {
		return
	}
	drained := sets.New[string]()
	for _, step := range r.steps {
		drained.Insert(step.name)
	}
	for _, pdb := range r.model.PDBs {
		workload := pdb.Workloads[0]
		replaced := workload.Kind == reports.Replicated || workload.Kind == reports.Stateful
		asSeen := len(pdb.Workloads) == 1 && workload.Managed == nil && !workload.Adjusted && len(workload.Unmodelled) == 0
		if !replaced || !asSeen || !pdb.NeverAllows() || objects.SyncFailure(pdb.PodDisruptionBudget) != nil {
			continue
		}
		for _, group := range workload.Groups {
			for _, pod := range group.In(model.Ready) {
				pool := r.poolOf[pod.Spec.NodeName]
				evicted := drained.Has(pod.Spec.NodeName) && pool.Drain == "" && (pool.Leaves == nil || !pool.Leaves(pod.Pod))
				if evicted && pdb.Selector.Matches(labels.Set(pod.Labels)) {
					r.soFar.foreseen.Add(stallOf(workload, pdb, pod))
				}
			}
		}
	}
}

func stallOf(workload *model.Workload, pdb *model.PDB, pod *model.Pod) finding.Draft {
	return finding.Draft{
		Code:    finding.DrainStalls,
		Object:  workload.Owner,
		Nodes:   []string{pod.Spec.NodeName},
		Message: fmt.Sprintf("the drain of %s cannot evict %s: the PodDisruptionBudget %s allows no eviction even with every pod Ready", pod.Spec.NodeName, pod.Name, pdb.Name),
		Fix:     "add a replica, or let the PodDisruptionBudget " + pdb.Name + " allow one eviction",
	}
}

// notYetFound returns the foreseen stalls that are not among the findings.
func (s *soFar) notYetFound(findings []reports.Finding) []reports.Finding {
	return slices.DeleteFunc(s.foreseen.Findings(), func(foreseen reports.Finding) bool {
		return slices.ContainsFunc(findings, func(found reports.Finding) bool { return found.Name() == foreseen.Name() })
	})
}

// keepUp shows each new finding that rules out a go, and saves those so far, so that they outlast a kill.
func (r *rehearsal) keepUp() error {
	if r.folder == nil {
		return nil
	}
	all, grave := r.judge.Count(r.options.FailOn)
	if grave == r.soFar.grave && !r.soFar.savedAt.IsZero() && (all == r.soFar.saved || time.Since(r.soFar.savedAt) < saveEvery) {
		return nil
	}
	report, about := r.result, *r.result.Rehearsal
	found := r.judge.SoFar()
	report.Rehearsal, report.Findings = &about, finding.Ranked(append(found, r.soFar.notYetFound(found)...), about.FailOn)
	finding.Judge(&report, r.config.Waivers, time.Now())
	r.soFar.blocked = r.hasBlocker(report.Findings)
	r.show(report.Findings)
	err := r.folder.SaveUnfinished(report)
	r.soFar.saved, r.soFar.grave, r.soFar.savedAt = all, grave, time.Now()
	return err
}

func (r *rehearsal) show(findings []reports.Finding) {
	if r.soFar.shown == nil {
		r.soFar.shown = sets.New[string]()
	}
	checked := r.checked.Found.Findings() // which have been shown
	for _, found := range findings {
		known := r.soFar.shown.Has(found.Name()) || slices.ContainsFunc(checked, func(f reports.Finding) bool { return f.Name() == found.Name() })
		if !known && finding.EffectOf(found, r.options.FailOn) < finding.Allows && r.soFar.shown.Len() < mostShownEarly {
			r.soFar.shown.Insert(found.Name())
			r.console.Found(found, r.options.FailOn)
		}
	}
}

// recordForeseen is for a rehearsal that was cut short before the twin got to those stalls.
func (r *rehearsal) recordForeseen() error {
	if result := r.judge.Result(); result.Repeats == 0 {
		return r.recordChecked(r.soFar.notYetFound(result.Findings)).flush()
	}
	return nil
}
