package example

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/shakedown/shakedown/fault"
)

const dongle = "example.com/dongle"

// plugDongle has a node offer one of an extended resource, as a device plugin would.
func plugDongle(node string) fault.Fault {
	offer := func(amountJSON string) func(context.Context, kubernetes.Interface) error {
		return func(ctx context.Context, client kubernetes.Interface) error {
			patch := fmt.Appendf(nil, `{"status": {"capacity": {%[1]q: %[2]s}, "allocatable": {%[1]q: %[2]s}}}`, dongle, amountJSON)
			_, err := client.CoreV1().Nodes().PatchStatus(ctx, node, patch)
			return err
		}
	}
	return fault.New(fault.Recipe{
		Name: "plug a dongle into " + node,
		Node: node,
		Make: offer("1"),
		Undo: offer("null"),
		InForce: func(ctx context.Context, client kubernetes.Interface) (bool, error) {
			current, err := client.CoreV1().Nodes().Get(ctx, node, metav1.GetOptions{})
			if err != nil {
				return false, err
			}
			_, offered := current.Status.Allocatable[dongle]
			return offered, nil
		},
	})
}
