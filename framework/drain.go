package framework

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/kubectl/pkg/drain"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/framework/when"
	"github.com/shakedown/shakedown/internal/objects"
)

// Drain makes one pass of "kubectl drain --ignore-daemonsets --force" over the spec's pods on a
// cordoned node, and waits until the evicted ones are gone. It returns the evictions that were
// refused with 429. Where kubectl would try those again, call it in Eventually.
func (f *Fixture) Drain(ctx context.Context, node string) (refused error) {
	ginkgo.GinkgoHelper()
	f.awaitScheduler(ctx) // or a replacement could land on the node
	helper := &drain.Helper{
		Ctx: ctx, Client: f.worker.clientset, Out: io.Discard, ErrOut: io.Discard,
		Force: true, IgnoreAllDaemonSets: true, GracePeriodSeconds: -1,
		AdditionalFilters: []drain.PodFilter{f.drainable},
	}
	pods, failures := helper.GetPodsForDeletion(node)
	f.Must(errors.Join(failures...), "list the pods to drain")

	var evicted []corev1.Pod
	for _, pod := range pods.Pods() {
		err := helper.EvictPod(pod, policyv1.SchemeGroupVersion)
		if apierrors.IsTooManyRequests(err) {
			refused = errors.Join(refused, fmt.Errorf("%s: %w", pod.Name, err))
			continue
		}
		f.Must(ctrlclient.IgnoreNotFound(err), "evict "+pod.Name)
		evicted = append(evicted, pod)
	}
	for _, pod := range evicted {
		f.Await(ctx, when.Gone(pod))
	}
	return refused
}

func (f *Fixture) drainable(pod corev1.Pod) drain.PodDeleteStatus {
	if pod.Namespace != f.Namespace || strings.HasPrefix(pod.Labels[objects.WorkloadLabel], ballastPrefix+"-") {
		return drain.MakePodDeleteStatusSkip()
	}
	return drain.MakePodDeleteStatusOkay()
}
