package differential

import "slices"

// addChanges adds admission rules that the workloads meet, and to some clusters one change that a workload is likely not to meet.
func (g *generator) addChanges() {
	for range g.between(0, 3) {
		g.addChange(g.metChange(oneOf(g, g.namespaces()...)))
	}
	if g.chance(33) {
		g.addChange(g.unmetChange(oneOf(g, g.Workloads...)))
	}
}

// addChange replaces a change of the same kind in the same namespace.
func (g *generator) addChange(added change) {
	g.Changes = slices.DeleteFunc(g.Changes, func(c change) bool { return c.Kind == added.Kind && c.Namespace == added.Namespace })
	g.Changes = append(g.Changes, added)
}

func (g *generator) metChange(namespace string) change {
	level, leastCPU, mostCPU, allLimited := restricted, int64(1000), int64(100), true
	for _, w := range g.Workloads {
		if w.Namespace != namespace {
			continue
		}
		leastCPU, mostCPU, allLimited = min(leastCPU, w.CPU), max(mostCPU, w.CPU), allLimited && w.MemoryLimit
		if w.Security == privileged || w.HostPort != 0 {
			level = privileged
		} else if w.Security != restricted && level == restricted {
			level = baseline
		}
	}
	choices := []change{
		{Kind: addQuota, Namespace: namespace, Name: "pods", Amount: oneOf[int64](g, 0, 0, 2)},
		{Kind: enforcePodSecurity, Namespace: namespace, Name: level},
		{Kind: enforcePodSecurity, Namespace: namespace, Name: level},
		{Kind: addMaxCPU, Namespace: namespace, Amount: mostCPU},
		{Kind: deleteRuntimeClass, Name: runtimeClasses[1]},
	}
	if leastCPU > 0 {
		choices = append(choices,
			change{Kind: addQuota, Namespace: namespace, Name: "requests.cpu", Amount: oneOf[int64](g, 0, 500)},
			change{Kind: addMinCPU, Namespace: namespace, Amount: leastCPU})
	}
	if allLimited {
		choices = append(choices, change{Kind: addQuota, Namespace: namespace, Name: "limits.memory"})
	}
	return oneOf(g, choices...)
}

func (g *generator) unmetChange(w workload) change {
	choices := []change{
		{Kind: addQuota, Namespace: w.Namespace, Name: oneOf(g, "pods", "requests.cpu"), Amount: -1},
		{Kind: taintNode, Name: oneOf(g, g.eligible(w)...).Name},
	}
	add := func(applies bool, c change) {
		if applies {
			choices = append(choices, c)
		}
	}
	add(!w.MemoryLimit, change{Kind: addQuota, Namespace: w.Namespace, Name: "limits.memory", Amount: 1 << 30})
	add(w.CPU > 0, oneOf(g,
		change{Kind: addMaxCPU, Namespace: w.Namespace, Amount: w.CPU - 50},
		change{Kind: addMinCPU, Namespace: w.Namespace, Amount: w.CPU + 50}))
	add(w.Security != restricted, change{Kind: enforcePodSecurity, Namespace: w.Namespace, Name: restricted})
	add(w.Security == privileged || w.HostPort != 0, change{Kind: enforcePodSecurity, Namespace: w.Namespace, Name: baseline})
	// These apply to few workloads, so they count twice.
	for range 2 {
		add(w.ServiceAccount != "", change{Kind: deleteServiceAccount, Namespace: w.Namespace, Name: w.ServiceAccount})
		add(w.PriorityClass != "", change{Kind: deletePriorityClass, Name: w.PriorityClass})
		add(w.RuntimeClass != "", change{Kind: deleteRuntimeClass, Name: w.RuntimeClass})
		add(w.NeedsSSD, change{Kind: removeSSDLabel, Name: g.eligible(w)[0].Name})
	}
	return oneOf(g, choices...)
}
