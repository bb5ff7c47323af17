package framework

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/framework/workload"
	"github.com/shakedown/shakedown/internal/kube/objects"
)

const fillerPrefix = "filler"

// Capacity is, for each node, how many more pods of the default size fit.
type Capacity map[string]int

// FillerPods are idle pods that request the spare CPU of nodes. They are created with a nodeName, and Drain does not evict them.
type FillerPods struct{ pods []*Workload }

// Fill requests all the spare CPU of the nodes, so that a pod can be bound only to another node.
func (f *Fixture) Fill(ctx context.Context, nodes ...string) FillerPods {
	ginkgo.GinkgoHelper()
	capacity := Capacity{}
	for _, node := range nodes {
		capacity[node] = 0
	}
	return f.LeaveCapacity(ctx, capacity)
}

// LeaveCapacity fills each of the nodes until exactly that many more pods fit.
func (f *Fixture) LeaveCapacity(ctx context.Context, capacity Capacity) FillerPods {
	ginkgo.GinkgoHelper()
	if !f.Has(clusters.Canaries) {
		f.Skip("needs " + string(clusters.Canaries) + ": no other node may be filled")
	}
	counted := f.needsExactCPU || slices.ContainsFunc(slices.Collect(maps.Values(capacity)), func(pods int) bool { return pods > 0 })
	f.filled, f.needsExactCPU = true, true
	var filler FillerPods
	for _, node := range slices.Sorted(maps.Keys(capacity)) {
		switch spare := f.freeMilliCPU(ctx, node) - int64(capacity[node])*workload.SlotMilliCPU; {
		case spare < 0:
			f.endInconclusive(setUpFailed, fmt.Sprintf("%s has no capacity for %d pods", node, capacity[node]))
		case spare > 0:
			filler.pods = append(filler.pods, f.Deploy(ctx, f.unique(fillerPrefix),
				workload.As(workload.BarePods), workload.OnNode(node), workload.TolerateEverything(), workload.MilliCPU(spare)))
		}
	}
	f.needsExactCPU = counted
	for _, pod := range filler.pods {
		pod.Running(ctx)
	}
	return filler
}

// Remove deletes the filler pods, and returns once they are gone.
func (p FillerPods) Remove(ctx context.Context) {
	ginkgo.GinkgoHelper()
	for _, pod := range p.pods {
		pod.Remove(ctx)
	}
}

// freeMilliCPU waits for terminating pods to go, since their requests are about to be freed.
func (f *Fixture) freeMilliCPU(ctx context.Context, node string) int64 {
	ginkgo.GinkgoHelper()
	var pods corev1.PodList
	f.Must(f.until(ctx, func(ctx context.Context) (bool, error) {
		err := f.api().List(ctx, &pods, ctrlclient.MatchingFields{"spec.nodeName": node})
		return !slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }), err
	}), "count the pods on "+node)

	free := f.Node(ctx, node).Status.Allocatable.Cpu().MilliValue()
	for _, pod := range pods.Items {
		if !objects.Finished(&pod) {
			free -= milliCPU(&pod)
		}
	}
	return free
}

func milliCPU(pod *corev1.Pod) int64 {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	return requests.Cpu().MilliValue()
}
