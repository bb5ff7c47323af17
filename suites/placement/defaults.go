package placement

import (
	"context"
	"fmt"
	"math"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/taints"
	"github.com/shakedown/shakedown/framework/workload"
	"github.com/shakedown/shakedown/reports"
)

var _ = framework.Spec("placement/defaults", "limits alone become requests, and node failures are tolerated for a while").
	OnOneNode().
	Run(func(ctx context.Context, f *framework.Fixture) {
		admitted := func(name string, options ...workload.Option) corev1.Pod {
			return f.Deploy(ctx, name, append(options, workload.As(workload.BarePods))...).Placement(ctx).Pods[0]
		}
		limits := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("64Mi")}
		pod := admitted("limited", workload.Resources(corev1.ResourceRequirements{Limits: limits}))

		resources := pod.Spec.Containers[0].Resources // a LimitRange may have moved the limits
		for name := range limits {
			Expect(resources.Requests).To(HaveKeyWithValue(name, BeComparableTo(resources.Limits[name])), "want requests equal to the limits")
		}
		Expect(pod.Status.QOSClass).To(Equal(corev1.PodQOSGuaranteed), "want the Guaranteed class")
		for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
			expectDefaultToleration(f, pod, key)
		}

		f.Control("a pod with no limits and its own toleration gets none of that", func() {
			control := admitted("control", workload.Resources(corev1.ResourceRequirements{}), workload.TolerateEverything())
			Expect(control.Spec.Tolerations).To(HaveEach(HaveField("TolerationSeconds", BeNil())), "want no toleration added")
			// In an existing cluster every pod states its resources, for the sake of quotas.
			if f.Has(clusters.Own) {
				Expect(control.Status.QOSClass).To(Equal(corev1.PodQOSBestEffort), "want the BestEffort class")
			}
		})
	})

func expectDefaultToleration(f *framework.Fixture, pod corev1.Pod, key string) {
	want := f.Timing.Toleration
	got := taints.ToleratedFor(pod.Spec.Tolerations, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoExecute})
	// Someone else's API server may have a setting that we cannot see.
	guessed := want.Source == reports.Assumed && !f.Has(clusters.Own)
	if guessed && got != want.Seconds && got > 0 && !math.IsInf(float64(got), 1) {
		f.Note(fmt.Sprintf("%s is tolerated for %s, and %s was assumed: declare timing.defaultToleration", key, got, want.Seconds))
		return
	}
	Expect(pod.Spec.Tolerations).To(ContainElement(corev1.Toleration{
		Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(want.Seconds)),
	}), "want %s tolerated for %s", key, want.Seconds)
}
