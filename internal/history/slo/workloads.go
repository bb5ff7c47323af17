package slo

import "github.com/shakedown/shakedown/reports"

type workloadName struct{ namespace, name string }

type workload struct {
	// wanted is 0 if no controller keeps a number of replicas.
	wanted int
	// Of its pods, living are not leaving, serving are Ready too, and unschedulable are those that the scheduler cannot place.
	living, serving, unschedulable int
	// complete is true once it has had the wanted replicas. Getting there is no recovery.
	complete bool

	short *stopwatch
	// losses are the pods still to be replaced, oldest first.
	losses []*stopwatch
}

func (m *Meter) workload(name workloadName) *workload {
	if m.workloads[name] == nil {
		m.workloads[name] = &workload{}
	}
	return m.workloads[name]
}

func (m *Meter) observeWorkload(state reports.Workload) {
	w := m.workload(workloadName{state.Namespace, state.Name})
	if w.wanted != state.Replicas {
		m.drop(append(w.losses, w.short)...)
		w.wanted, w.complete, w.losses = state.Replicas, w.serving >= state.Replicas, nil
	}
}

func (m *Meter) count(p *pod, before reports.Pod) {
	w := p.workload
	w.tally(before, -1)
	w.tally(p.Pod, +1)
	switch {
	case p.Leaving() && !before.Leaving() && p.wasReady && w.living < w.wanted:
		w.losses = append(w.losses, m.start(replacement, m.now, w))
	case p.Ready && !p.Leaving() && !p.wasReady:
		p.wasReady = true
		if len(w.losses) > 0 {
			m.stop(w.losses[0])
			w.losses = w.losses[1:]
		}
	}
	if w.serving >= w.wanted {
		w.complete = true
		m.stop(w.short)
	} else if w.complete && !m.running[w.short] {
		w.short = m.start(belowReplicas, m.now, w)
	}
}

func (w *workload) tally(state reports.Pod, by int) {
	if state.UID == "" || state.Leaving() {
		return
	}
	w.living += by
	if state.Ready {
		w.serving += by
	}
	if state.Unschedulable != "" {
		w.unschedulable += by
	}
}
