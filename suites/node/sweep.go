// Package node checks each node in turn.
package node

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/status"
)

// groupSize keeps the pods and Services that exist at once within a small quota.
const groupSize = 8

var _ = framework.Spec("node/sweep", "every Ready node starts a pod that resolves names and reaches the others").
	Needs(clusters.Kubelet).
	OnOneNode().
	Run(func(ctx context.Context, f *framework.Fixture) {
		s := &sweep{f: f, passedOver: map[string][]string{}}
		nodes := s.choose(ctx)
		for group := range slices.Chunk(nodes, groupSize) {
			s.check(ctx, group)
		}
		for _, why := range slices.Sorted(maps.Keys(s.passedOver)) {
			f.Note(fmt.Sprintf("not swept, since %s: %s", why, strings.Join(s.passedOver[why], ", ")))
		}
		f.Given("some node was swept, and every one that was asked for", func() {
			Expect(s.swept).To(BeNumerically(">", 0), "want a node that can run our pods")
			Expect(s.passedOver[noExec]).To(BeEmpty(), "want to run a command on every node, got none on %s", strings.Join(s.passedOver[noExec], ", "))
			unchecked := slices.Concat(s.passedOver[status.NotReady], s.passedOver[full], s.passedOver[displaced])
			if f.Batch != "" {
				Expect(unchecked).To(BeEmpty(), "want each node of --nodes Ready and with capacity for a pod, got %s", strings.Join(unchecked, ", "))
			}
		})
		f.Note(fmt.Sprintf("nodes swept: %d", s.swept))
	})

// A sweep goes on past a faulty node, so that one run names them all.
type sweep struct {
	f             *framework.Fixture
	serial, swept int
	faults        []fault
	// outsiders are the nodes to join to a group, the best first.
	outsiders []corev1.Node
	// passedOver has the names of nodes, by the reason.
	passedOver map[string][]string
}

// Why a Ready node was passed over.
const (
	full      = "full"
	displaced = "its pod was preempted or deleted"
	noExec    = "the API server could not run a command there"
)

// A fault is what a node failed to do.
type fault struct{ node, what string }

func (s *sweep) choose(ctx context.Context) (chosen []corev1.Node) {
	selector, err := labels.Parse(s.f.Batch)
	s.f.Must(err, "read --nodes")
	var nodes corev1.NodeList
	s.f.Must(s.f.Client.Resources().GetControllerRuntimeClient().List(ctx, &nodes), "list nodes")
	inBatch := func(node corev1.Node) bool { return selector.Matches(labels.Set(node.Labels)) }
	for _, node := range nodes.Items {
		why := status.CannotHost(&node)
		if why == "" {
			s.outsiders = append(s.outsiders, node)
		}
		switch {
		case !inBatch(node):
		case why == "":
			chosen = append(chosen, node)
		default:
			s.passedOver[why] = append(s.passedOver[why], node.Name)
		}
	}
	// Those outside the batch come first, and among equals the spec's own, which are known to have capacity.
	rank := func(node corev1.Node) (rank int) {
		if inBatch(node) {
			rank += 2
		}
		if !slices.Contains(s.f.Nodes(), node.Name) {
			rank++
		}
		return rank
	}
	slices.SortStableFunc(s.outsiders, func(a, b corev1.Node) int { return rank(a) - rank(b) })
	return chosen
}

// blame spares a node that an autoscaler has begun to remove meanwhile.
func (s *sweep) blame(ctx context.Context, p *probe, what string) {
	if s.gone(ctx, p) {
		return
	}
	s.faults = append(s.faults, fault{fmt.Sprintf("%s (kubelet %s)", p.node.Name, p.node.Status.NodeInfo.KubeletVersion), what})
	s.f.FailLater(describe(s.faults))
}

func (s *sweep) gone(ctx context.Context, p *probe) bool {
	var now corev1.Node
	err := s.f.Client.Resources().Get(ctx, p.node.Name, "", &now)
	s.f.Must(ctrlclient.IgnoreNotFound(err), "read the node "+p.node.Name)
	if err == nil && status.CannotHost(&now) != status.BeingRemoved {
		return false
	}
	s.passOver(p, status.BeingRemoved)
	return true
}

func (s *sweep) passOver(p *probe, why string) {
	if p.peerOnly || slices.Contains(s.passedOver[why], p.node.Name) {
		return
	}
	s.passedOver[why] = append(s.passedOver[why], p.node.Name)
	s.swept--
}

// describe has the nodes in its first line, and what each failed to do below.
func describe(faults []fault) string {
	var nodes, lines []string
	for _, each := range faults {
		if !slices.Contains(nodes, each.node) {
			nodes = append(nodes, each.node)
		}
		lines = append(lines, each.node+" "+each.what)
	}
	return fmt.Sprintf("want every node to start a pod that reaches the others, got faults on %s\n%s", strings.Join(nodes, ", "), strings.Join(lines, "\n"))
}
