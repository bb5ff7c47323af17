package drain

import (
	"context"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/because"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("drain/budget", "a drain never takes a workload below its PodDisruptionBudget").
	Needs(clusters.Canaries).
	Needs(clusters.Pending).
	Run(func(ctx context.Context, f *framework.Fixture) {
		web := f.DeployColocated(ctx, f.B, "web", workload.Replicas(3))
		unguarded := f.Deploy(ctx, "unguarded", workload.As(workload.BarePods), workload.OnNode(f.B))
		unguarded.Running(ctx)
		old := web.Placement(ctx)
		refused := MatchError(apierrors.IsTooManyRequests, "429")

		f.By("drain B under a PDB that allows none")
		pdb := web.AddPDB(ctx, 3)
		f.Inject(ctx, fault.Cordon(f.B))
		Expect(f.Drain(ctx, f.B)).To(refused, "want the drain refused with 429")
		Expect(web.Placement(ctx)).To(Keep(old))
		f.Control("the same drain evicted the pod with no PDB", func() {
			Expect(unguarded.Placement(ctx)).To(Run(0))
		})

		f.By("drain B under a PDB that allows one")
		pdb.SetMinAvailable(ctx, 2)
		// While no replacement can start, exactly one pod may go.
		elsewhere := f.CordonsBeside(f.B)
		f.Inject(ctx, elsewhere...)
		Expect(f.Drain(ctx, f.B)).To(refused, "want the second eviction refused with 429")
		Eventually(ctx, web.Placement).Should(SatisfyAll(RunOn(f.B, 2), LeavePending(1, because.Cordoned(len(f.Nodes())))))

		f.By("let the replacements start")
		f.Undo(ctx, elsewhere...)
		Eventually(ctx, f.Drain).WithArguments(f.B).Should(Succeed(), "want the drain to proceed")
		Eventually(ctx, web.Placement).Should(SatisfyAll(RunOn(f.B, 0), RunAll()))
		Expect(web.FewestReady(ctx)).To(BeNumerically(">=", 2), "want at least 2 replicas Ready throughout")
	})
