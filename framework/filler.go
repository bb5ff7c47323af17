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

const ballastPrefix = "ballast"

// Room is, for each node, how many more default pods fit.
type Room map[string]int

// Ballast is pods that take up CPU on nodes. They are bound from birth, and a drain leaves them alone.
type Ballast struct{ pods []*Workload }

// Fill leaves no room on the nodes, so that a binding elsewhere proves that the other node can be used.
func (f *Fixture) Fill(ctx context.Context, nodes ...string) Ballast {
	ginkgo.GinkgoHelper()
	room := Room{}
	for _, node := range nodes {
		room[node] = 0
	}
	return f.LeaveRoom(ctx, room)
}

// LeaveRoom takes up all of the nodes' CPU but the room.
func (f *Fixture) LeaveRoom(ctx context.Context, room Room) Ballast {
	ginkgo.GinkgoHelper()
	if !f.Has(clusters.Canaries) {
		f.Skip("needs " + string(clusters.Canaries) + ": no other node may be filled")
	}
	counted := f.countsRoom || slices.ContainsFunc(slices.Collect(maps.Values(room)), func(pods int) bool { return pods > 0 })
	f.filled, f.countsRoom = true, true
	var ballast Ballast
	for _, node := range slices.Sorted(maps.Keys(room)) {
		switch spare := f.freeMilliCPU(ctx, node) - int64(room[node])*workload.SlotMilliCPU; {
		case spare < 0:
			f.giveUp(setUpFailed, fmt.Sprintf("%s has no room for %d pods", node, room[node]))
		case spare > 0:
			ballast.pods = append(ballast.pods, f.Deploy(ctx, f.unique(ballastPrefix),
				workload.As(workload.BarePods), workload.OnNode(node), workload.TolerateEverything(), workload.MilliCPU(spare)))
		}
	}
	f.countsRoom = counted
	for _, pod := range ballast.pods {
		pod.Running(ctx)
	}
	return ballast
}

// Remove gives the room back.
func (b Ballast) Remove(ctx context.Context) {
	ginkgo.GinkgoHelper()
	for _, pod := range b.pods {
		pod.Remove(ctx)
	}
}

// freeMilliCPU waits for terminating pods to go, since their room is about to come back.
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
