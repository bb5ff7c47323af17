// Package partition splits a cluster into parts whose upgrades cannot affect each other, as with pools that share no workload.
package partition

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
)

// A Part is some nodes, and the workloads whose pods move among them. DaemonSets and static pods are in no part.
type Part struct {
	Nodes     []string
	Workloads []*model.Workload
}

// A Node is one of the snapshot's.
type Node struct {
	Name string
	// Forms are what it looks like before, during and after the upgrade.
	Forms []*corev1.Node
	// RolledWith is the same for nodes whose drains overlap or share new nodes. It is empty for one that is drained alone.
	RolledWith string
	// IgnoresPDBs is true if its drain deletes pods, and does not evict them.
	IgnoresPDBs bool
	// Limits name those that an autoscaler would count a new node like it towards.
	Limits []string
}

// Split returns the parts that do not compete for nodes, in the order of their first nodes. A workload that can use no node is in none.
func Split(cluster *model.Model, nodes []Node) []*Part { return split(sets{}, cluster, nodes) }

// Independent is like Split, but no part needs a program of another that its upgrade could stop, or shares an autoscaler's limit with it.
func Independent(cluster *model.Model, nodes []Node) []*Part {
	ties := sets{}
	ties.joinByPrograms(cluster, !slices.ContainsFunc(nodes, func(node Node) bool { return node.IgnoresPDBs }))
	for _, node := range nodes {
		for _, limit := range node.Limits {
			ties.join(ofNode(node.Name), key{"limit", limit})
		}
	}
	return split(ties, cluster, nodes)
}

func split(ties sets, cluster *model.Model, nodes []Node) (parts []*Part) {
	for _, node := range nodes {
		if node.RolledWith != "" {
			ties.join(ofNode(node.Name), key{"roll", node.RolledWith})
		}
	}
	ties.joinByPlacement(cluster, nodes)
	ties.joinByRules(cluster)

	byRoot := map[key]*Part{}
	for _, node := range nodes {
		root := ties.root(ofNode(node.Name))
		if byRoot[root] == nil {
			byRoot[root] = &Part{}
			parts = append(parts, byRoot[root])
		}
		byRoot[root].Nodes = append(byRoot[root].Nodes, node.Name)
	}
	for _, workload := range movable(cluster.Workloads) {
		if part := byRoot[ties.root(ofWorkload(workload))]; part != nil {
			part.Workloads = append(part.Workloads, workload)
		}
	}
	return parts
}

// joinByPlacement ties each workload to the nodes that its pods are on, or could go to.
func (s sets) joinByPlacement(cluster *model.Model, nodes []Node) {
	for _, workload := range movable(cluster.Workloads) {
		for _, group := range workload.Groups {
			for _, pod := range group.Pods {
				if pod.Spec.NodeName != "" {
					s.join(ofWorkload(workload), ofNode(pod.Spec.NodeName))
				}
			}
			if specs := group.Specs(); len(specs) > 0 {
				s.join(ofWorkload(workload), s.usableBy(specs[0], nodes))
			}
		}
	}
}

// usableBy joins the nodes that a pod may use. It looks at them once for all the pods that ask for the same ones.
func (s sets) usableBy(spec *corev1.PodSpec, nodes []Node) key {
	asks := corev1.PodSpec{NodeName: spec.NodeName, NodeSelector: spec.NodeSelector, Tolerations: spec.Tolerations}
	if spec.Affinity != nil {
		asks.Affinity = &corev1.Affinity{NodeAffinity: spec.Affinity.NodeAffinity}
	}
	text, _ := json.Marshal(asks) // it has only strings and numbers
	usable := key{"nodes", string(text)}
	if _, known := s[usable]; known {
		return usable
	}
	s[usable] = usable
	selects := objects.NodeFilter(&asks)
	for _, node := range nodes {
		for _, form := range node.Forms {
			if selects(form) && objects.Tolerates(&asks, form) {
				s.join(usable, ofNode(node.Name))
			}
		}
	}
	return usable
}

// joinByRules ties the workloads that share an owner, an affinity, a PodDisruptionBudget, a volume or a quota.
func (s sets) joinByRules(cluster *model.Model) {
	for _, workload := range movable(cluster.Workloads) {
		s.joinAll(ofWorkload(workload), workload.Related)
		s.join(ofWorkload(workload), key{"owner", workload.Owner})
		if namespace := workload.Ref.Namespace; len(cluster.Quotas[namespace]) > 0 {
			s.join(ofWorkload(workload), key{"quota", namespace})
		}
	}
	for _, pdb := range cluster.PDBs {
		s.joinAll(key{"pdb", pdb.Namespace + "/" + pdb.Name}, pdb.Workloads)
	}
	for claim, storage := range cluster.Storage {
		s.joinAll(key{"claim", claim}, storage.Users)
	}
}
