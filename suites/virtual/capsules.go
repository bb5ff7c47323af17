package virtual

import (
	"context"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/framework"
	. "github.com/shakedown/shakedown/framework/placement"
	"github.com/shakedown/shakedown/framework/when"
	"github.com/shakedown/shakedown/framework/within"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("virtual/capsule-per-pod", "each pod has one capsule, even where two names collide").
	Needs(clusters.OpenStack).
	Run(func(ctx context.Context, f *framework.Fixture) {
		node := f.OpenStack.StartInstance(ctx)
		options := []workload.Option{workload.As(workload.BarePods), workload.Virtual()}
		one := f.DeployIn(ctx, f.AddNamespace(ctx, "b"), "c", options...)
		other := f.Deploy(ctx, "b-c", options...)
		Eventually(ctx, one.Placement).Should(RunAllOn(node))
		Eventually(ctx, other.Placement).Should(RunAllOn(node))
		f.OpenStack.ExpectCapsules(ctx, one, other)

		doomed, spared := one.Pod(ctx), other.Placement(ctx)
		capsule := f.OpenStack.CapsuleOf(ctx, spared.Pods[0])
		f.Given("the two capsules have one name", func() {
			Expect(f.OpenStack.CapsuleOf(ctx, doomed).Name).To(Equal(capsule.Name))
		})

		f.By("delete one pod: only its capsule goes")
		f.Must(f.Client.Resources().Delete(ctx, &doomed), "delete a pod")
		f.Await(ctx, when.Gone(doomed))
		Expect(f.OpenStack.Capsules(ctx)).To(ConsistOf(HaveField("ID", capsule.ID)), "want only the other pod's capsule left once the pod is gone")
		Expect(other.Placement(ctx)).To(Keep(spared))

		f.By("delete the other: none is left")
		f.Must(f.Client.Resources().Delete(ctx, &spared.Pods[0]), "delete a pod")
		f.Await(ctx, when.Gone(spared.Pods[0]))
		f.OpenStack.ExpectCapsules(ctx)
	})

var _ = framework.Spec("virtual/capsule-failure", "a capsule that finds no host, or vanishes, shows in its pod").
	Needs(clusters.OpenStack).
	Run(func(ctx context.Context, f *framework.Fixture) {
		const noHost = "not enough hosts"
		f.OpenStack.StartInstance(ctx)
		options := []workload.Option{workload.As(workload.BarePods), workload.Virtual()}
		bystander, doomed := f.Deploy(ctx, "bystander", options...), f.Deploy(ctx, "doomed", options...)
		spared, lost := bystander.Running(ctx), doomed.Pod(ctx)

		f.By("a capsule finds no host")
		f.Inject(ctx, fault.ZunFindsNoHost())
		homeless := f.Deploy(ctx, "homeless", options...)
		Eventually(ctx, homeless.Placement).Should(HaveField("Pods", ConsistOf(HaveField("Status.Message", ContainSubstring(noHost)))),
			"want Zun's reason in the pod's status")
		stuck := homeless.Placement(ctx).Pods[0]
		Eventually(ctx, f.OpenStack.Capsules).Should(ContainElement(SatisfyAll(HaveField("Pod", stuck.UID), HaveField("Status", "Error"))),
			"want its capsule in Error")

		f.By("another is deleted behind the node's back")
		capsule := f.OpenStack.CapsuleOf(ctx, lost)
		const deletion = "delete the capsule of doomed"
		f.By(deletion)
		f.OpenStack.DeleteCapsule(ctx, capsule)
		f.Measure(ctx, "loss", when.Step(deletion), when.Unready(lost), within.Capsule())

		Expect(f.States(stuck)).To(HaveEach(HaveField("Ready", false)), "want the pod with no host never Ready")
		f.By("control: the pod whose capsule was left alone stays Ready")
		Expect(bystander.Placement(ctx)).To(SatisfyAll(Keep(spared), RunAll()))
	})
