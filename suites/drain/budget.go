package drain

import (
	"context"

	. "github.com/onsi/gomega"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("drain/budget", "a drain never takes a workload below its disruption budget").
	Run(func(ctx context.Context, f *framework.Fixture) {
		web := f.PileOn(ctx, f.B, "web", workload.Replicas(3))
		unguarded := f.Deploy(ctx, "unguarded", workload.As(workload.BarePods), workload.OnNode(f.B))
		unguarded.Running(ctx)
		old := web.Placement(ctx)
		refused := MatchError(apierrors.IsTooManyRequests, "429")

		f.By("drain B under a budget that allows none")
		budget := &policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Name: "web"},
			Spec: policyv1.PodDisruptionBudgetSpec{
				Selector: &metav1.LabelSelector{MatchLabels: web.Labels()}, MinAvailable: new(intstr.FromInt32(3)),
			},
		}
		f.Create(ctx, budget)
		awaitAllowance(ctx, f, budget, 0)
		f.Inject(ctx, fault.Cordon(f.B))
		Expect(f.Drain(ctx, f.B)).To(refused, "want the drain refused with 429")
		Expect(web.Placement(ctx)).To(Keep(old))
		f.Control("the same drain evicted the pod with no budget", func() {
			Expect(unguarded.Placement(ctx)).To(Run(0))
		})

		f.By("drain B under a budget that allows one")
		patch := ctrlclient.MergeFrom(budget.DeepCopy())
		budget.Spec.MinAvailable = new(intstr.FromInt32(2))
		f.Must(f.Client.Resources().GetControllerRuntimeClient().Patch(ctx, budget, patch), "loosen the budget")
		awaitAllowance(ctx, f, budget, 1)
		// While no replacement can start, exactly one pod may go.
		elsewhere := []fault.Fault{fault.Cordon(f.A), fault.Cordon(f.C)}
		f.Inject(ctx, elsewhere...)
		Expect(f.Drain(ctx, f.B)).To(refused, "want the second eviction refused with 429")
		Eventually(ctx, web.Placement).Should(SatisfyAll(RunOn(f.B, 2), LeavePending(1, because.Cordoned(3))))

		f.By("let the replacements start")
		f.Undo(ctx, elsewhere...)
		Eventually(ctx, f.Drain).WithArguments(f.B).Should(Succeed(), "want the drain to proceed")
		Eventually(ctx, web.Placement).Should(SatisfyAll(RunOn(f.B, 0), RunAll()))
		Expect(web.FewestReady(ctx)).To(BeNumerically(">=", 2), "want at least 2 replicas Ready throughout")
	})

// awaitAllowance waits for the controller to count the pods. Until it has, every eviction is refused, whatever the budget says.
func awaitAllowance(ctx context.Context, f *framework.Fixture, budget *policyv1.PodDisruptionBudget, allowed int32) {
	Eventually(ctx, func() policyv1.PodDisruptionBudgetStatus {
		var current policyv1.PodDisruptionBudget
		f.Get(ctx, budget.Name, &current)
		return current.Status
	}).Should(SatisfyAll(
		HaveField("ObservedGeneration", budget.Generation),
		HaveField("CurrentHealthy", int32(3)),
		HaveField("DisruptionsAllowed", allowed),
	), "want the budget to count 3 healthy pods and allow %d to go", allowed)
}
