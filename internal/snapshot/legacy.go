package snapshot

import (
	"cmp"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	extensionsV1beta1 = "extensions/v1beta1"
	appsV1beta1       = "apps/v1beta1"
	policyV1beta1     = "policy/v1beta1"
	admissionV1beta1  = "admissionregistration.k8s.io/v1beta1"
)

// modernize spells out what an older API version meant by an omission. The fields that we keep have not moved.
func modernize(o Object) {
	switch o := o.(type) {
	case *appsv1.Deployment:
		o.Spec.Selector = selectorOrLabels(o.APIVersion, o.Spec.Selector, &o.Spec.Template)
		if strategy := &o.Spec.Strategy; o.APIVersion == extensionsV1beta1 && strategy.Type != appsv1.RecreateDeploymentStrategyType {
			given := cmp.Or(strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{})
			strategy.Type = appsv1.RollingUpdateDeploymentStrategyType
			strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{
				MaxUnavailable: cmp.Or(given.MaxUnavailable, new(intstr.FromInt32(1))),
				MaxSurge:       cmp.Or(given.MaxSurge, new(intstr.FromInt32(1))),
			}
		}
	case *appsv1.ReplicaSet:
		o.Spec.Selector = selectorOrLabels(o.APIVersion, o.Spec.Selector, &o.Spec.Template)
	case *appsv1.StatefulSet:
		o.Spec.Selector = selectorOrLabels(o.APIVersion, o.Spec.Selector, &o.Spec.Template)
		if o.APIVersion == appsV1beta1 {
			o.Spec.UpdateStrategy.Type = cmp.Or(o.Spec.UpdateStrategy.Type, appsv1.OnDeleteStatefulSetStrategyType)
		}
	case *appsv1.DaemonSet:
		o.Spec.Selector = selectorOrLabels(o.APIVersion, o.Spec.Selector, &o.Spec.Template)
		if o.APIVersion == extensionsV1beta1 {
			o.Spec.UpdateStrategy.Type = cmp.Or(o.Spec.UpdateStrategy.Type, appsv1.OnDeleteDaemonSetStrategyType)
		}
	case *policyv1.PodDisruptionBudget:
		// In v1 it is the absent selector that selects nothing.
		if s := o.Spec.Selector; o.APIVersion == policyV1beta1 && s != nil && len(s.MatchLabels)+len(s.MatchExpressions) == 0 {
			o.Spec.Selector = nil
		}
	}
}

func selectorOrLabels(apiVersion string, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) *metav1.LabelSelector {
	if selector != nil || apiVersion == appsv1.SchemeGroupVersion.String() || len(template.Labels) == 0 {
		return selector
	}
	return (&metav1.LabelSelector{MatchLabels: template.Labels}).DeepCopy()
}

func defaultFailurePolicy(apiVersion string) admissionv1.FailurePolicyType {
	if apiVersion == admissionV1beta1 {
		return admissionv1.Ignore
	}
	return admissionv1.Fail
}
