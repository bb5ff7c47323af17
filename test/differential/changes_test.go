//go:build linux && differential

package differential

import (
	"strings"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"
)

func (r *realCluster) apply(c change) {
	named := metav1.ObjectMeta{Name: c.Name, Namespace: c.Namespace}
	policy := metav1.ObjectMeta{Name: strings.TrimPrefix(string(c.Kind), "add-"), Namespace: c.Namespace}
	limit := func(item corev1.LimitRangeItem) {
		item.Type = corev1.LimitTypeContainer
		r.create(&corev1.LimitRange{ObjectMeta: policy, Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{item}}})
	}
	switch c.Kind {
	case addQuota:
		name := corev1.ResourceName(c.Name)
		amount := max(0, r.observe().usage(c.Namespace, name)+c.Amount)
		hard := corev1.ResourceList{name: *resource.NewScaledQuantity(amount, scaleOf(name))}
		r.create(&corev1.ResourceQuota{ObjectMeta: policy, Spec: corev1.ResourceQuotaSpec{Hard: hard}})
	case addMinCPU:
		limit(corev1.LimitRangeItem{Min: millicores(c.Amount)})
	case addMaxCPU:
		limit(corev1.LimitRangeItem{Max: millicores(c.Amount)})
	case enforcePodSecurity:
		plain := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.Namespace}}
		labelled := plain.DeepCopy()
		labelled.Labels = map[string]string{"pod-security.kubernetes.io/enforce": c.Name}
		r.Expect(r.client.Patch(r.ctx, labelled, ctrlclient.MergeFrom(plain))).To(Succeed())
	case deleteServiceAccount:
		r.Expect(r.client.Delete(r.ctx, &corev1.ServiceAccount{ObjectMeta: named})).To(Succeed())
	case deletePriorityClass:
		r.Expect(r.client.Delete(r.ctx, &schedulingv1.PriorityClass{ObjectMeta: named})).To(Succeed())
	case deleteRuntimeClass:
		r.Expect(r.client.Delete(r.ctx, &nodev1.RuntimeClass{ObjectMeta: named})).To(Succeed())
	case removeSSDLabel:
		r.editNode(c.Name, func(n *corev1.Node) { delete(n.Labels, diskLabel) })
	case taintNode:
		r.editNode(c.Name, func(n *corev1.Node) {
			n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: "retired", Effect: corev1.TaintEffectNoSchedule})
		})
	default:
		r.Expect(c.Kind).To(BeEmpty(), "there is no such kind of change")
	}
}
