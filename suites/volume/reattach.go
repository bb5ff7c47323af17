package volume

import (
	"context"
	"crypto/rand"
	"slices"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/status"
	"github.com/shakedown/shakedown/framework/when"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("volume/reattach", "a volume's data follows its pod to another node, and the volume goes with its PVC").
	Needs(clusters.StorageClass).
	Needs(clusters.Kubelet).
	OnOneNode().
	Run(func(ctx context.Context, f *framework.Fixture) {
		const file = "/data/shakedown"
		data, written := createPVC(ctx, f, "data"), rand.Text()
		writer := data.firstUse(ctx)
		volume := data.volume(ctx)

		f.By("write on " + writer.Spec.NodeName)
		Expect(f.Exec(ctx, writer, "sh", "-c", `echo "$0" >"$1" && sync "$1"`, written, file)).Error().To(Succeed(), "want the volume writable")
		remove(ctx, f, writer)

		next := otherNodeInReach(ctx, f, volume, writer.Spec.NodeName)
		f.By("read on " + next)
		reader := data.use(ctx, "second", workload.Among(next))
		Expect(f.Exec(ctx, reader, "cat", file)).To(Equal(written), "want on %s what was written on %s", next, writer.Spec.NodeName)
		remove(ctx, f, reader)

		f.By("delete the PVC")
		f.Must(f.Client.Resources().Delete(ctx, &data.PersistentVolumeClaim), "delete the PVC")
		Eventually(ctx, func() bool {
			err := f.Client.Resources().Get(ctx, volume.Name, "", volume)
			f.Must(ctrlclient.IgnoreNotFound(err), "read the volume")
			return apierrors.IsNotFound(err)
		}).WithTimeout(framework.ProvisionLimit).Should(BeTrue(), "want the volume %s deleted", volume.Name)
	})

func remove(ctx context.Context, f *framework.Fixture, pod corev1.Pod) {
	f.Must(f.Client.Resources().Delete(ctx, &pod), "delete "+pod.Name)
	f.Await(ctx, when.Gone(pod))
}

// otherNodeInReach prefers the spec's own nodes. Where the volume allows no other, the pod comes back to the same.
func otherNodeInReach(ctx context.Context, f *framework.Fixture, volume *corev1.PersistentVolume, present string) string {
	var nodes corev1.NodeList
	f.Must(f.Client.Resources().GetControllerRuntimeClient().List(ctx, &nodes), "list nodes")
	next := present
	for _, node := range nodes.Items {
		own := slices.Contains(f.Nodes(), node.Name)
		open := status.CannotHost(&node) == "" && !node.Spec.Unschedulable && len(node.Spec.Taints) == 0
		if node.Name != present && reaches(&node, volume) && (own || open && next == present) {
			next = node.Name
		}
	}
	if next == present {
		f.Note("no other open node can reach the volume, so the pod came back to " + present)
	}
	return next
}
