package model

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// CloudNativePG labels each instance with its role, and its two budgets select by that.
const (
	postgresRole       = "cnpg.io/instanceRole"
	formerPostgresRole = "role"
	primary            = "primary"
	replica            = "replica"
)

// IsPrimary reports whether a CloudNativePG instance is labelled as the primary.
func IsPrimary(pod *corev1.Pod) bool {
	return pod.Labels[postgresRole] == primary || pod.Labels[formerPostgresRole] == primary
}

// InRole returns an instance's labels as they are when it is the primary, or a replica.
func InRole(current map[string]string, isPrimary bool) map[string]string {
	role := replica
	if isPrimary {
		role = primary
	}
	return labels.Merge(current, labels.Set{postgresRole: role, formerPostgresRole: role})
}

// returnAsReplicas has an instance come back as a replica, unless it is the only one.
func (w *Workload) returnAsReplicas() {
	for _, group := range w.Groups {
		if template := group.Template(); template != nil {
			template.Labels = InRole(template.Labels, len(w.Groups) == 1)
		}
	}
}
