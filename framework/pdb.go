package framework

import (
	"context"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"
)

// A PDB is a PodDisruptionBudget for one workload.
type PDB struct {
	workload *Workload
	object   policyv1.PodDisruptionBudget
}

// AddPDB creates a PodDisruptionBudget for the running workload, and waits until its status counts the pods.
func (w *Workload) AddPDB(ctx context.Context, minAvailable int) *PDB {
	ginkgo.GinkgoHelper()
	b := &PDB{w, policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: w.Name(), Namespace: w.namespace}, Spec: policyv1.PodDisruptionBudgetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: w.Labels()}, MinAvailable: new(intstr.FromInt(minAvailable)),
	}}}
	w.f.Must(w.f.api().Create(ctx, &b.object), "create the PDB")
	b.awaitStatus(ctx)
	return b
}

// SetMinAvailable changes the PDB, and waits until its status shows the change.
func (b *PDB) SetMinAvailable(ctx context.Context, minAvailable int) {
	ginkgo.GinkgoHelper()
	patch := ctrlclient.MergeFrom(b.object.DeepCopy())
	b.object.Spec.MinAvailable = new(intstr.FromInt(minAvailable))
	b.workload.f.Must(b.workload.f.api().Patch(ctx, &b.object, patch), "change the PDB")
	b.awaitStatus(ctx)
}

// awaitStatus waits for the controller to count the pods. Until it has, every eviction is refused, whatever the PDB allows.
func (b *PDB) awaitStatus(ctx context.Context) {
	ginkgo.GinkgoHelper()
	f, healthy := b.workload.f, b.workload.definition.Replicas
	allowed := max(0, healthy-b.object.Spec.MinAvailable.IntValue())
	gomega.Eventually(ctx, func() policyv1.PodDisruptionBudgetStatus {
		var current policyv1.PodDisruptionBudget
		f.Must(f.api().Get(ctx, ctrlclient.ObjectKeyFromObject(&b.object), &current), "read the PDB")
		return current.Status
	}).Should(gomega.SatisfyAll(
		gomega.HaveField("ObservedGeneration", b.object.Generation),
		gomega.HaveField("CurrentHealthy", int32(healthy)),
		gomega.HaveField("DisruptionsAllowed", int32(allowed)),
	), "want the PDB to count %d healthy pods and allow %d to go", healthy, allowed)
}
