package model

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/output/prose"
)

const budgetKind = "PodDisruptionBudget"

// Nothing refers to these, so only the cluster's refusal shows that they are missing.
var unreferenced = []string{budgetKind, "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "CSINode"}

func (d *draft) miss(kind, referrer string) {
	d.Missing[kind] = cmp.Or(d.Missing[kind], referrer+" refers to one")
}

// checkKinds finds what else the snapshot lacks, and says what is assumed in its place.
func (d *draft) checkKinds() {
	for _, kind := range d.source.Denied {
		if slices.Contains(unreferenced, kind) && (kind != "CSINode" || len(d.Storage) > 0) {
			d.Missing[kind] = "the cluster refused to list them"
		}
	}
	if !d.source.Has("Pod") {
		d.Missing["Pod"] = "without them there is nothing to move"
	}
	if !d.source.Has(budgetKind) && d.Missing[budgetKind] == "" {
		d.Assumptions = append(d.Assumptions, "the snapshot holds no PodDisruptionBudget, so the cluster is assumed to have none")
	}
	if slices.Contains(d.source.Denied, "Service") {
		d.Assumptions = append(d.Assumptions, "the cluster refused to list Services, so no DaemonSet is taken to be behind one")
	}
	if skipped := d.source.Ignored; len(skipped) > 0 {
		// Many are named, since the reader is to look among them for one that matters.
		d.Assumptions = append(d.Assumptions, fmt.Sprintf("kinds in the input that are skipped, and taken to change nothing (%d): %s", len(skipped), prose.First(20, skipped)))
	}
	for _, group := range d.Groups {
		if template := group.Template(); template != nil {
			for _, term := range podAffinityTerms(&template.Spec) {
				d.checkNamespaceLabels(term.NamespaceSelector, group.Workload.Name)
			}
		}
	}
}

// checkNamespaceLabels misses the namespaces if a selector goes by more than their names.
func (d *draft) checkNamespaceLabels(selector *metav1.LabelSelector, referrer string) {
	if !d.source.Has("Namespace") && slices.ContainsFunc(keysOf(selector), func(key string) bool { return key != corev1.LabelMetadataName }) {
		d.miss("Namespace", referrer)
	}
}
