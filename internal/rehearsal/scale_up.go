package rehearsal

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"

	"github.com/shakedown/shakedown/internal/rehearsal/autoscaler"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
)

// cluster-autoscaler adds no node for a pod of a priority below this.
const expendablePriority = -10

// An attempt is a node that was added for a Pending pod, and that the scheduler did not use.
type attempt struct {
	group *model.Group
	like  string
	// placement is where the pod's fellow replicas were, on which the scheduler's answer may depend.
	placement string
}

// scaling is what the autoscalers have done in one repeat.
type scaling struct {
	templates []nodeTemplate
	added     map[string]autoscaler.Addition
	failed    map[attempt]bool
}

func newScaling() scaling {
	return scaling{added: map[string]autoscaler.Addition{}, failed: map[attempt]bool{}}
}

// scaleUp adds nodes for Pending pods, as far as the known limits allow. The scheduler says whether each is of any use.
func (s *simulation) scaleUp(ctx context.Context) error {
	for {
		template, tried, found := s.nextAttempt()
		if !found {
			return nil
		}
		name, err := s.addAutoscaledNode(ctx, template)
		if err != nil {
			return err
		}
		if err := s.twin.Settle(ctx); err != nil {
			return err
		}
		if len(s.movablePodsOn(name)) > 0 {
			s.scaledUpLike = append(s.scaledUpLike, template.like)
			continue
		}
		s.scaling.failed[tried] = true
		if err := s.twin.Remove(ctx, name); err != nil {
			return err
		}
		if err := s.twin.Settle(ctx); err != nil {
			return err
		}
	}
}

func (s *simulation) addAutoscaledNode(ctx context.Context, template nodeTemplate) (string, error) {
	node, about := template.pool.NewNode(s.twin.Original(template.like), s.twin.FreeName(template.like))
	about.Autoscaler, about.Group = template.group.Autoscaler, template.group.Name
	err := s.addNode(ctx, node, about)
	s.scaling.added[node.Name] = autoscaler.Addition{Group: template.group, Size: autoscaler.SizeOf(node)}
	return node.Name, err
}

func (s *simulation) nextAttempt() (nodeTemplate, attempt, bool) {
	for _, pod := range s.podsForAutoscalers() {
		group := s.twin.GroupOf(pod)
		var placement []string
		for _, replica := range s.twin.PodsOf(group.Workload) {
			placement = append(placement, replica.Spec.NodeName)
		}
		slices.Sort(placement)
		for _, template := range s.templatesFor(pod) {
			next := attempt{group, template.like, fmt.Sprint(placement)}
			if !s.scaling.failed[next] && s.wouldAdd(template, pod) {
				return template, next, true
			}
		}
	}
	return nodeTemplate{}, attempt{}, false
}

// wouldAdd reports whether the template's autoscaler runs, and would add such a node for the pod.
func (s *simulation) wouldAdd(template nodeTemplate, pod *corev1.Pod) bool {
	return s.withinLimits(template) && s.mayTake(template.node, pod) && s.twin.Runs(s.model.Autoscalers[template.group.Autoscaler])
}

// getsANode reports whether an autoscaler would add a node on which the Pending pod can run.
// It is false if that depends on a volume or on the pods of other nodes.
func (s *simulation) getsANode(pod *corev1.Pod) bool {
	if len(model.Claims(pod)) > 0 || dependsOnOtherNodes(pod.Spec.Affinity) || scheduling.PodPriority(pod) < expendablePriority {
		return false
	}
	return slices.ContainsFunc(s.templatesFor(pod), func(template nodeTemplate) bool { return s.wouldAdd(template, pod) })
}

func dependsOnOtherNodes(affinity *corev1.Affinity) bool {
	switch {
	case affinity == nil:
		return false
	case affinity.PodAffinity != nil && len(affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0:
		return true
	default:
		beyondNode := func(term corev1.PodAffinityTerm) bool { return term.TopologyKey != corev1.LabelHostname }
		return affinity.PodAntiAffinity != nil && slices.ContainsFunc(affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, beyondNode)
	}
}

// podsForAutoscalers leaves out a group that was unschedulable in the snapshot, where the real autoscaler has not helped it.
func (s *simulation) podsForAutoscalers() []*corev1.Pod {
	if len(s.autoscalers.ByNode) == 0 {
		return nil
	}
	return slices.DeleteFunc(s.twin.Unschedulable(), func(pod *corev1.Pod) bool {
		group := s.twin.GroupOf(pod)
		return group.Workload.Kind.StaysOnNode() || len(group.In(model.Stuck)) > 0 || scheduling.PodPriority(pod) < expendablePriority
	})
}
