package fault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/shakedown/shakedown/internal/journal"
	"github.com/shakedown/shakedown/internal/kube/drain"
)

// Drain cordons a node and evicts its pods, as "kubectl drain --ignore-daemonsets --delete-emptydir-data --force"
// does: those of the namespaces, or with none named, all. It is in force once they are gone. An eviction that
// a PodDisruptionBudget refuses is tried again until ctx ends. Undoing it is an uncordon: the pods do not return.
func Drain(node string, namespaces ...string) Fault {
	cordon := Cordon(node)
	inject := func(ctx context.Context, i *Injector, name string, targets []journal.Change) error {
		// On a node that is cordoned already, the evictions are the whole effect.
		noEffect := cordon.inject(ctx, i, name, targets)
		if noEffect != nil && !errors.Is(noEffect, ErrNoEffect) {
			return noEffect
		}
		// As with kubectl, a pod that comes to the node later stays: its replacements would keep coming back.
		present, err := i.client.CoreV1().Pods(corev1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
		if err != nil {
			return err
		}
		chosen := func(pod corev1.Pod) bool {
			return (len(namespaces) == 0 || slices.Contains(namespaces, pod.Namespace)) &&
				slices.ContainsFunc(present.Items, func(first corev1.Pod) bool { return first.UID == pod.UID })
		}
		var obstacle error
		err = wait.PollUntilContextCancel(ctx, 5*poll, true, func(ctx context.Context) (bool, error) {
			leaving, refused, err := drain.Pass(ctx, i.client, node, chosen)
			if err != nil {
				return false, err
			}
			obstacle = refused
			if len(leaving) > 0 {
				noEffect, obstacle = nil, cmp.Or(refused, fmt.Errorf("%s is still there", leaving[0].Name))
			}
			return obstacle == nil, nil
		})
		if err != nil {
			return errors.Join(err, obstacle)
		}
		return noEffect
	}
	return Fault{name: "drain " + node, findTargets: cordon.findTargets, inject: inject}
}
