package dryrun

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	"k8s.io/client-go/tools/pager"
	"k8s.io/utils/ptr"

	"github.com/shakedown/shakedown/internal/kube/objects"
)

// A replacement is a pod that a controller would create. The controller is Kind/namespace/name.
type replacement struct {
	controller string
	pod        *corev1.Pod
}

func listReplacements(ctx context.Context, apps appsclient.AppsV1Interface, pods []*corev1.Pod) (replacements []replacement, err error) {
	placed := map[objects.Reference]*corev1.Pod{}
	for _, pod := range pods {
		if controller, found := objects.ControllerOf(pod); found && pod.Spec.NodeName != "" {
			placed[controller] = pod
		}
	}
	add := func(object runtime.Object) error {
		var pod *corev1.Pod
		switch set := object.(type) {
		case *appsv1.ReplicaSet:
			if ptr.Deref(set.Spec.Replicas, 1) > 0 {
				pod = newPod("ReplicaSet", set, set.Spec.Template)
			}
		case *appsv1.StatefulSet:
			if ptr.Deref(set.Spec.Replicas, 1) > 0 {
				pod = statefulSetPod(set)
			}
		case *appsv1.DaemonSet:
			pod = daemonSetPod(set, placed[objects.Refer("DaemonSet", set)])
		}
		if pod != nil {
			controller, _ := objects.ControllerOf(pod)
			replacements = append(replacements, replacement{controller.ID(), pod})
		}
		return nil
	}
	for _, kind := range []*pager.ListPager{paged(apps.ReplicaSets("").List), paged(apps.StatefulSets("").List), paged(apps.DaemonSets("").List)} {
		err := kind.EachListItem(ctx, metav1.ListOptions{}, add)
		if apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("a dry run needs the permissions that %s grants: %w", roleFile, err)
		}
		if err != nil {
			return nil, fmt.Errorf("listing the controllers: %w", err)
		}
	}
	return replacements, nil
}

func paged[List runtime.Object](list func(context.Context, metav1.ListOptions) (List, error)) *pager.ListPager {
	return pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return list(ctx, options)
	})
}
