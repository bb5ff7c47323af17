package rehearsal

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/bulk"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/internal/rehearsal/partition"
	"github.com/shakedown/shakedown/internal/rehearsal/platform"
	"github.com/shakedown/shakedown/reports"
)

const (
	// With fewer nodes than shortCutNodes, a short cut would save only seconds, and none is taken.
	shortCutNodes = 20
	// After mostQuestions have each cost a twin, no pod is kept in bulk.
	mostQuestions = 2
)

// parts are those of a cluster whose rehearsal takes short cuts. There are none if it is exhaustive.
type parts struct {
	all []*partition.Part
	// oneByOne are those that have turned out to need every pod in the API server.
	oneByOne  map[*partition.Part]bool
	questions int
}

func (r *rehearsal) split() parts {
	if r.options.Exhaustive || r.options.Keep || len(r.model.Nodes) < shortCutNodes {
		return parts{}
	}
	return parts{all: partition.Split(r.model, r.nodesToSplit()), oneByOne: map[*partition.Part]bool{}}
}

func (r *rehearsal) nodesToSplit() (nodes []partition.Node) {
	for _, node := range r.model.Nodes {
		pool := r.poolOf[node.Name]
		// An autoscaler may add a node like this one, where the upgrade adds none.
		added, _ := pool.NewNode(node, node.Name)
		objects.SetTaint(added, objects.CordonTaint, false)
		each := partition.Node{Name: node.Name, Forms: []*corev1.Node{node, added, changed(node, pool.Changes), changed(added, pool.Changes)}}
		each.IgnoresPDBs = pool.Drain == reports.DeletePods
		if r.options.Kind == reports.Upgrade && (pool.Parallel > 1 || pool.Strategy != reports.InPlace) {
			each.RolledWith = pool.Platform + "/" + pool.Name
		}
		if group := r.autoscalers.ByNode[node.Name]; group != nil {
			each.Limits = group.Limits()
		}
		nodes = append(nodes, each)
	}
	return nodes
}

func changed(node *corev1.Node, changes []platform.Change) *corev1.Node {
	node = node.DeepCopy()
	for _, change := range changes {
		change.Apply(node)
	}
	return node
}

// bulkScope has no parts where the default scheduler's even spread, or a single node's pods, cannot be relied on.
func (r *rehearsal) bulkScope() (scope bulk.Scope) {
	if r.placement != nil || r.options.Kind == reports.ZoneLoss || r.parts.questions >= mostQuestions {
		return scope
	}
	for _, part := range r.parts.all {
		if !r.parts.oneByOne[part] {
			scope.Parts = append(scope.Parts, bulk.Part{Nodes: part.Nodes, Workloads: part.Workloads, AtOnce: r.atOnce(part.Nodes)})
		}
	}
	if len(scope.Parts) == 0 {
		return scope
	}
	scope.Taints = []corev1.Taint{objects.CordonTaint, {Key: objects.UnreachableTaint.Key, Effect: corev1.TaintEffectNoSchedule}}
	for _, pool := range r.pools {
		scope.Taints = append(scope.Taints, pool.Taint)
	}
	for _, node := range r.model.Nodes {
		scope.Nodes = append(scope.Nodes, r.atItsWorst(node))
	}
	return scope
}

func (r *rehearsal) atOnce(nodes []string) int {
	most := 1
	for _, node := range nodes {
		if r.options.Kind == reports.Upgrade {
			most = max(most, r.poolOf[node].Parallel)
		}
	}
	return most
}

// atItsWorst returns the node as the upgrade leaves it. Where a whole pool is cordoned, its first nodes stand for the new ones.
func (r *rehearsal) atItsWorst(node *corev1.Node) *corev1.Node {
	pool := r.poolOf[node.Name]
	node = changed(node, slices.DeleteFunc(slices.Clone(pool.Changes), func(change platform.Change) bool { return !r.releases.passes(change.Minor) }))
	if r.options.Kind != reports.Upgrade || pool.Strategy == reports.InPlace {
		return node
	}
	node, _ = pool.NewNode(node, node.Name)
	if pool.CordonsPool && slices.Index(pool.Nodes, node.Name) >= pool.SurgeNodes {
		objects.SetTaint(node, objects.CordonTaint, true)
	}
	return node
}

// answer has the next twin simulate the part that is in question one by one.
func (p *parts) answer(question *bulk.InQuestion) {
	p.questions++
	for _, part := range p.all {
		p.oneByOne[part] = p.oneByOne[part] || slices.Contains(part.Workloads, question.Workload)
	}
}

// with returns the parts that have any of the nodes.
func (p *parts) with(nodes []string) []*partition.Part {
	named := sets.New(nodes...)
	return slices.DeleteFunc(slices.Clone(p.all), func(part *partition.Part) bool { return !named.HasAny(part.Nodes...) })
}

func anyInBulk(parts []*partition.Part, inBulk func(*model.Workload) bool) bool {
	return slices.ContainsFunc(parts, func(part *partition.Part) bool { return slices.ContainsFunc(part.Workloads, inBulk) })
}

func nodesOf(parts []*partition.Part) (nodes []string) {
	for _, part := range parts {
		nodes = append(nodes, part.Nodes...)
	}
	return nodes
}

// stepsWith returns those of the steps that have any of the nodes.
func stepsWith(steps []step, nodes []string) []step {
	named := sets.New(nodes...)
	return slices.DeleteFunc(slices.Clone(steps), func(each step) bool { return !named.HasAny(each.nodes...) })
}
