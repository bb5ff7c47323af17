// Package drain drains nodes as kubectl does, through the eviction API.
package drain

import (
	"context"
	"errors"
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"
	"k8s.io/kubectl/pkg/drain"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"
)

// Pass makes one pass of "kubectl drain --ignore-daemonsets --delete-emptydir-data --force" over the chosen
// pods of a node. It returns those that were evicted, which may still be there, and the refusals with 429.
func Pass(ctx context.Context, client kubernetes.Interface, node string, chosen func(corev1.Pod) bool) (evicted []corev1.Pod, refused, err error) {
	helper := &drain.Helper{
		Ctx: ctx, Client: client, Out: io.Discard, ErrOut: io.Discard,
		Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, GracePeriodSeconds: -1,
	}
	pods, failures := helper.GetPodsForDeletion(node)
	if len(failures) > 0 {
		return nil, nil, errors.Join(failures...)
	}
	for _, pod := range pods.Pods() {
		if !chosen(pod) {
			continue
		}
		switch err := helper.EvictPod(pod, policyv1.SchemeGroupVersion); {
		case apierrors.IsTooManyRequests(err):
			refused = errors.Join(refused, fmt.Errorf("%s: %w", pod.Name, err))
		case ctrlclient.IgnoreNotFound(err) != nil:
			return evicted, refused, fmt.Errorf("evicting %s: %w", pod.Name, err)
		default:
			evicted = append(evicted, pod)
		}
	}
	return evicted, refused, nil
}
