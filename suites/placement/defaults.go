package placement

import (
	"context"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/workload"
)

var _ = framework.Spec("placement/defaults", "limits alone become requests, and node failures are tolerated for a while").
	Run(func(ctx context.Context, f *framework.Fixture) {
		admitted := func(name string, options ...workload.Option) corev1.Pod {
			return f.Deploy(ctx, name, append(options, workload.As(workload.BarePods))...).Placement(ctx).Pods[0]
		}
		limits := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("64Mi")}
		pod := admitted("limited", workload.Resources(corev1.ResourceRequirements{Limits: limits}))

		Expect(pod.Spec.Containers[0].Resources.Requests).To(BeComparableTo(limits), "want requests equal to the limits")
		Expect(pod.Status.QOSClass).To(Equal(corev1.PodQOSGuaranteed), "want the Guaranteed class")
		for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
			Expect(pod.Spec.Tolerations).To(ContainElement(corev1.Toleration{
				Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute,
				TolerationSeconds: new(int64(f.Timing.Toleration.Seconds)),
			}), "want %s tolerated for %s", key, f.Timing.Toleration.Seconds)
		}

		f.Control("a pod with no limits and its own toleration gets none of that", func() {
			control := admitted("control", workload.Resources(corev1.ResourceRequirements{}), workload.TolerateEverything())
			Expect(control.Status.QOSClass).To(Equal(corev1.PodQOSBestEffort), "want the BestEffort class")
			Expect(control.Spec.Tolerations).To(HaveLen(1), "want no toleration added")
		})
	})
