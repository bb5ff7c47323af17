package slo

import (
	"cmp"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/reports"
)

type pod struct {
	reports.Pod
	// demands is nil until an entry of the pod has them.
	demands  *reports.Demands
	workload *workload
	wasReady bool
	// binding is for scheduling until the scheduler finds the pod unschedulable, and then for unblockToBind.
	binding, startup, eviction *stopwatch
}

func (m *Meter) observePod(state reports.Pod) {
	p, known := m.pods[state.UID]
	if !known {
		p = &pod{workload: m.workload(workloadName{state.Namespace, state.Workload})}
		m.pods[state.UID] = p
		if state.Node == "" {
			p.binding = m.start(scheduling, m.now, p.workload)
		}
	}
	before := p.Pod
	p.Pod, p.demands = state, cmp.Or(state.Demands, p.demands)

	if state.Unschedulable != "" && p.binding != nil && p.binding.name == scheduling {
		p.binding.name, p.binding.since = unblockToBind, m.now
	}
	if before.Node == "" && state.Node != "" {
		m.observeBinding(p)
	}
	if state.Started {
		m.stop(p.startup)
	}
	if state.Leaving() {
		if p.eviction != nil && m.now >= p.eviction.since-m.lag {
			m.stop(p.eviction)
		}
		m.drop(p.binding, p.startup, p.eviction)
	}
	if state.Deleted {
		delete(m.pods, state.UID)
		if state.Node != "" {
			delete(m.node(state.Node).pods, state.UID)
			m.noteChange(m.node(state.Node))
		}
	}
	m.count(p, before)
}

func (m *Meter) observeBinding(p *pod) {
	n := m.node(p.Node)
	n.pods[p.UID] = p
	// What let it in is most likely the last change to the node that it got.
	if watch := p.binding; watch != nil && watch.name == unblockToBind {
		if n.changed >= watch.since {
			watch.since = n.changed
		} else {
			watch.since = max(watch.since, m.changed)
		}
	}
	m.stop(p.binding)
	// As in Kubernetes' own objective, the pod is stateless and has no init container.
	plain := p.demands != nil && len(p.demands.Claims) == 0 && !p.demands.InitContainers
	if plain && !p.Started && !n.silenced && n.state.Labels[objects.VirtualLabel] != objects.VirtualValue {
		p.startup = m.start(startup, m.now, p.workload)
	}
	m.timeEviction(p)
}

// observePull cancels the pod's start-up, since Kubernetes' objective leaves image pulls out.
func (m *Meter) observePull(event reports.Event) {
	for _, p := range m.pods {
		if p.Namespace == event.Namespace && "Pod/"+p.Name == event.Object {
			m.drop(p.startup)
		}
	}
}

// timeEviction sets the pod's stopwatch to start when its toleration ends. Like
// the controller's own timer, it is not set back when one taint replaces another.
func (m *Meter) timeEviction(p *pod) {
	if p.demands == nil || p.Leaving() {
		return
	}
	tolerated := objects.Tolerated(p.demands.Tolerations, objects.NoExecute(m.node(p.Node).state.Taints))
	switch {
	case tolerated == never:
		m.cancel(p.eviction)
	case !m.running[p.eviction]:
		p.eviction = m.start(eviction, m.now+tolerated, nil)
	case tolerated == 0:
		p.eviction.since = min(p.eviction.since, m.now)
	}
}
