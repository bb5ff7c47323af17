package rehearsal

import (
	"cmp"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/internal/rehearsal/twin"
)

// An evictionOrder sorts the pods that are then evicted one after the other.
type evictionOrder func([]*corev1.Pod)

// orderOf is random in every third repeat. In the others it is the one most likely to leave a pod with no node:
// first go the pods with the widest choice of nodes, and of those the smallest, which split up the capacity that is left.
func orderOf(repeat int, built *twin.Twin) evictionOrder {
	random := rand.New(rand.NewPCG(uint64(repeat), 0))
	return func(pods []*corev1.Pod) {
		// Workloads are shuffled, and not pods, or the one with the most replicas would mostly come first.
		lot, choice, nodes := map[*model.Group]int{}, map[*model.Group]int{}, built.Nodes()
		for _, pod := range pods {
			lot[built.GroupOf(pod)], choice[built.GroupOf(pod)] = random.Int(), countUsable(pod, nodes)
		}
		slices.SortStableFunc(pods, func(a, b *corev1.Pod) int {
			one, other := built.GroupOf(a), built.GroupOf(b)
			byLot := cmp.Compare(lot[one], lot[other])
			if repeat%3 == 1 {
				return byLot
			}
			return cmp.Or(cmp.Compare(choice[other], choice[one]), bySize(a, b), byLot)
		})
	}
}

func countUsable(pod *corev1.Pod, nodes []*corev1.Node) (count int) {
	unbound := pod.Spec
	unbound.NodeName = ""
	selects := objects.NodeFilter(&unbound)
	for _, node := range nodes {
		if selects(node) && objects.Tolerates(&unbound, node) {
			count++
		}
	}
	return count
}

func bySize(a, b *corev1.Pod) int {
	one, other := podRequests(a), podRequests(b)
	return cmp.Or(one.Cpu().Cmp(*other.Cpu()), one.Memory().Cmp(*other.Memory()))
}
