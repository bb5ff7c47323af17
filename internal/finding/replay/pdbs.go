package replay

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shakedown/shakedown/reports"
)

func (c *Cluster) applyPDB(pdb *reports.Budget) {
	name := types.NamespacedName{Namespace: pdb.Namespace, Name: pdb.Name}
	c.pdbs[name] = pdb
	if pdb.Deleted {
		delete(c.pdbs, name)
	}
}

// PDBsOf returns the PodDisruptionBudgets that select the pod, by name.
func (c *Cluster) PDBsOf(pod *Pod) (pdbs []*reports.Budget) {
	for _, pdb := range c.pdbs {
		if pdb.Namespace == pod.Namespace && selectorOf(pdb).Matches(labels.Set(pod.Demands.Labels)) {
			pdbs = append(pdbs, pdb)
		}
	}
	slices.SortFunc(pdbs, func(a, b *reports.Budget) int { return cmp.Compare(a.Name, b.Name) })
	return pdbs
}

// PodsUnder returns the pods that a PodDisruptionBudget selects, by name.
func (c *Cluster) PodsUnder(pdb *reports.Budget) []*Pod {
	selector, selected := selectorOf(pdb), podSet{}
	for uid, pod := range c.pods {
		if pod.Namespace == pdb.Namespace && selector.Matches(labels.Set(pod.Demands.Labels)) {
			selected[uid] = pod
		}
	}
	return selected.sorted()
}

func selectorOf(pdb *reports.Budget) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(pdb.Selector)
	if err != nil { // the eviction API passes over such a PDB too
		return labels.Nothing()
	}
	return selector
}
