package objects

import (
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SyncFailure is the condition of a PodDisruptionBudget that the disruption controller cannot compute, or nil.
func SyncFailure(pdb *policyv1.PodDisruptionBudget) *metav1.Condition {
	condition := meta.FindStatusCondition(pdb.Status.Conditions, policyv1.DisruptionAllowedCondition)
	if condition == nil || condition.Reason != policyv1.SyncFailedReason {
		return nil
	}
	return condition
}
