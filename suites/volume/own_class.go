package volume

import (
	"context"
	"slices"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/status"
	"github.com/shakedown/shakedown/framework/workload"
)

// These use a storage class that the cluster came with.

func missingClaimOfOwnClass(ctx context.Context, f *framework.Fixture) {
	db := f.Deploy(ctx, "db", workload.Mount("data"))
	Eventually(ctx, db.Placement).Should(LeavePending(1, because.NoClaim("data")))

	f.By("create the PVC")
	if data := createPVC(ctx, f, "data"); !waitsForConsumer(ctx, f) {
		requireReach(ctx, f, data.volume(ctx))
	}
	Eventually(ctx, db.Placement).WithTimeout(framework.ProvisionLimit).Should(RunAll())
}

func waitForConsumerOfOwnClass(ctx context.Context, f *framework.Fixture) {
	if !waitsForConsumer(ctx, f) {
		f.Skip("the class " + f.StorageClass + " binds at once")
	}
	claims := []*ownPVC{createPVC(ctx, f, "data-0"), createPVC(ctx, f, "data-1")}
	for i, node := range []string{f.A, f.B} {
		f.By("a pod asks for " + node)
		data := claims[i]
		f.Get(ctx, data.Name, &data.PersistentVolumeClaim)
		Expect(data.Spec.VolumeName).To(BeEmpty(), "want no volume before its pod")
		db := f.Deploy(ctx, data.Name, workload.Among(node), workload.Mount(data.Name))
		Eventually(ctx, db.Placement).WithTimeout(framework.ProvisionLimit).Should(RunAllOn(node))
		Expect(reaches(f.Node(ctx, node), data.volume(ctx))).To(BeTrue(), "want the volume made where %s can reach it", node)
	}
}

func zoneConflictOfOwnClass(ctx context.Context, f *framework.Fixture) {
	data := createPVC(ctx, f, "data")
	first := data.firstUse(ctx)
	volume := data.volume(ctx)
	var nodes corev1.NodeList
	f.Must(f.Client.Resources().GetControllerRuntimeClient().List(ctx, &nodes), "list nodes")
	i := slices.IndexFunc(nodes.Items, func(node corev1.Node) bool { return status.CannotHost(&node) == "" && !reaches(&node, volume) })
	if i < 0 {
		f.Skip("every node can reach a volume of the class " + f.StorageClass)
	}
	outside := nodes.Items[i].Name

	f.By("a pod with the volume asks for " + outside)
	// It asks for as little as can be, since the scheduler looks at volumes only on a node with capacity.
	db := f.Deploy(ctx, "db", workload.Mount("data"), workload.Among(outside), workload.TolerateEverything(), workload.MilliCPU(1))
	Eventually(ctx, db.Placement).Should(LeavePending(1, because.VolumeElsewhere(1)))

	f.ControlColocates(ctx, first.Spec.NodeName, workload.Mount("data"), workload.Among(first.Spec.NodeName))
}
