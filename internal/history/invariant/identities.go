package invariant

import (
	"fmt"
	"maps"
	"math"
	"net/http"

	"github.com/shakedown/shakedown/internal/openstack/keystone"
	"github.com/shakedown/shakedown/reports"
)

// identities follows what runs for each pod of a StatefulSet, whose name outlives it.
type identities struct {
	// cutOff are the nodes whose containers run on, where Kubernetes cannot stop them.
	cutOff map[string]bool
	// orphans are, by name, the pods that were deleted from such a node.
	orphans map[string]*pod
	// capsules are those that exist, by id, and holders the latest for each name.
	capsules, holders map[string]*capsule
	// troubled is true once OpenStack's answers prove nothing.
	troubled bool
}

type capsule struct {
	id  string
	pod *pod
	// deleted is a serial.
	deleted int
}

func newIdentities() identities {
	return identities{cutOff: map[string]bool{}, orphans: map[string]*pod{}, capsules: map[string]*capsule{}, holders: map[string]*capsule{}}
}

// identity is empty unless the pod is a StatefulSet's.
func (p *pod) identity() string {
	if p == nil || p.demands == nil || p.demands.Owner != "StatefulSet" {
		return ""
	}
	return p.Namespace + "/" + p.Name
}

func (i *identities) observeFault(fault reports.Fault) {
	if !fault.Silences {
		return
	}
	i.cutOff[fault.Node] = fault.Stage == reports.Injected && (fault.Outage == reports.Partition || fault.Outage == reports.KubeletStop)
	maps.DeleteFunc(i.orphans, func(_ string, orphan *pod) bool { return !i.cutOff[orphan.Node] })
}

// observePod returns how the pod came to run beside its predecessor, or "".
func (i *identities) observePod(p *pod) string {
	if p.identity() == "" || !p.Started {
		return ""
	}
	if orphan := i.orphans[p.identity()]; orphan != nil && orphan != p {
		return fmt.Sprintf("want one running container for %s, got one on %s and another on %s\n%s is cut off, so nothing has stopped the first",
			p.Name, orphan.Node, p.Node, orphan.Node)
	}
	if p.Deleted && i.cutOff[p.Node] && !p.finished {
		i.orphans[p.identity()] = p
	}
	return ""
}

// observeCall returns the rule for a new capsule, to be run once its pod is sure to have been seen.
func (i *identities) observeCall(call reports.Call, serial int) rule {
	i.troubled = i.troubled || call.Trouble != ""
	done := call.Status > 0 && call.Status < http.StatusMultipleChoices
	switch {
	case i.troubled || call.Service != keystone.Zun || call.Object == "":
	case call.Method == http.MethodPost && done:
		made := &capsule{id: call.Object, deleted: math.MaxInt}
		i.capsules[made.id] = made
		return func(w *clusterState, a action) string { return i.hold(made, w.pods[call.Pod], a) }
	case i.capsules[call.Object] != nil && (done || call.Status == http.StatusNotFound):
		i.capsules[call.Object].deleted = serial
		delete(i.capsules, call.Object)
	}
	return nil
}

func (i *identities) hold(made *capsule, p *pod, a action) string {
	if p.identity() == "" {
		return ""
	}
	old := i.holders[p.identity()]
	if old != nil && old.pod != p && old.pod.Started && !old.pod.finished && old.deleted > a.serial {
		return fmt.Sprintf("want one running capsule for %s, got one from %s and another from %s\ncapsules  %s and %s",
			p.Name, old.pod.Node, p.Node, old.id, made.id)
	}
	made.pod, i.holders[p.identity()] = p, made
	return ""
}
