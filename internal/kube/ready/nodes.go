package ready

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/shakedown/shakedown/internal/kube/objects"
)

// NodesUsable complains of a node that is not Ready, is cordoned, or has a taint beside the control plane's.
func NodesUsable(ctx context.Context, client kubernetes.Interface, want int) error {
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	if len(nodes.Items) != want {
		return fmt.Errorf("there are %d nodes, not %d", len(nodes.Items), want)
	}
	for _, node := range nodes.Items {
		if !objects.NodeReady(&node) || node.Spec.Unschedulable {
			return fmt.Errorf("%s is not Ready for pods", node.Name)
		}
		for _, taint := range node.Spec.Taints {
			if !strings.HasPrefix(taint.Key, objects.RolePrefix) || taint.Effect != corev1.TaintEffectNoSchedule {
				return fmt.Errorf("%s has the taint %s", node.Name, taint.ToString())
			}
		}
	}
	return nil
}
