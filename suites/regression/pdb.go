package regression

import (
	"context"

	. "github.com/onsi/gomega"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

// kubernetes#119731: an empty selector meant every pod to the disruption controller, and none to the eviction API.
var _ = framework.Spec("regression/budget-selects-all", "a PodDisruptionBudget with an empty selector protects every pod of its namespace").
	Needs(clusters.Canaries).
	Label("chaos").
	Run(func(ctx context.Context, f *framework.Fixture) {
		onB := []workload.Option{workload.As(workload.BarePods), workload.OnNode(f.B)}
		f.Inject(ctx, fault.Cordon(f.B))
		f.Control("with no PDB, a drain evicts the pod", func() {
			unguarded := f.Deploy(ctx, "unguarded", onB...)
			unguarded.Running(ctx)
			Expect(f.Drain(ctx, f.B)).To(Succeed(), "want the drain to proceed")
			Expect(unguarded.Placement(ctx)).To(Run(0))
		})

		guarded := f.Deploy(ctx, "guarded", onB...)
		old := guarded.Running(ctx)
		pdb := &policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Name: "all"},
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}, MinAvailable: new(intstr.FromInt32(1))},
		}
		f.Create(ctx, pdb)
		// Until then an eviction is refused whatever the PDB allows.
		f.Given("the PDB has counted the pod", func() {
			Eventually(ctx, func() policyv1.PodDisruptionBudgetStatus {
				f.Get(ctx, pdb.Name, pdb)
				return pdb.Status
			}).Should(SatisfyAll(HaveField("CurrentHealthy", int32(1)), HaveField("DisruptionsAllowed", int32(0))),
				"want the PDB to count 1 healthy pod and allow none to go")
		})

		f.By("drain B under the PDB")
		Expect(f.Drain(ctx, f.B)).To(MatchError(apierrors.IsTooManyRequests, "429"), "want the drain refused with 429")
		Expect(guarded.Placement(ctx)).To(Keep(old))
	})
