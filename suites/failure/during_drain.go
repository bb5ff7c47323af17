package failure

import (
	"context"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("failure/during-drain", "a drain respects the PodDisruptionBudget when the other node dies, and ends when that returns").
	Needs(clusters.Power).
	Needs(clusters.Pending).
	Label("chaos").
	Slow().
	Run(func(ctx context.Context, f *framework.Fixture) {
		web := f.DeployColocated(ctx, f.B, "web", workload.Replicas(2))
		f.Given("B is cordoned, and each worker has two replicas", func() {
			f.Inject(ctx, fault.Cordon(f.B))
			web.Update(ctx, workload.Replicas(4))
			Eventually(ctx, web.Placement).Should(SatisfyAll(RunOn(f.A, 2), RunOn(f.B, 2)))
		})
		web.AddPDB(ctx, 3)
		lost := web.Placement(ctx).On(f.A)
		refused := MatchError(apierrors.IsTooManyRequests, "429")

		outage := fault.PowerOff(f.A)
		takeOut(ctx, f, outage, f.A)
		f.By("drain B before anyone knows")
		Expect(f.Drain(ctx, f.B)).To(refused, "want an eviction refused with 429")
		last := web.Placement(ctx).Only(f.B)
		f.Control("the PDB let one pod go", func() { Expect(last.Pods).To(HaveLen(1), "want one replica left on B") })

		f.By("drain B once A is lost")
		f.MeasureLoss(ctx, f.A, lost)
		Expect(f.Drain(ctx, f.B)).To(refused, "want the last replica's eviction refused with 429")
		Expect(web.Placement(ctx)).To(Keep(last))

		f.By("bring A back, and finish the drain")
		f.Undo(ctx, outage)
		Eventually(ctx, f.Drain).WithArguments(f.B).Should(Succeed(), "want the drain to proceed")
		Eventually(ctx, web.Placement).Should(RunAllOn(f.A))
		Expect(web.FewestReady(ctx)).To(BeNumerically(">=", 1), "want a replica Ready throughout")
	})
