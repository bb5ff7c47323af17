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
	"github.com/shakedown/shakedown/internal/objects"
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
			if f.Batch != "" {
				Expect(slices.Concat(s.passedOver[objects.NotReady], s.passedOver[full])).To(BeEmpty(), "want each node of --nodes Ready, with room for a pod")
			}
		})
		f.Note(fmt.Sprintf("nodes swept: %d", s.swept))
	})

// A sweep goes on past a faulty node, so that one run names them all.
type sweep struct {
	f             *framework.Fixture
	serial, swept int
	faults        []fault
	// passedOver has the names of nodes, by the reason.
	passedOver map[string][]string
}

const full = "full"

// A fault is what a node failed to do.
type fault struct{ node, what string }

func (s *sweep) choose(ctx context.Context) (chosen []corev1.Node) {
	selector, err := labels.Parse(s.f.Batch)
	s.f.Must(err, "read --nodes")
	var nodes corev1.NodeList
	s.f.Must(s.f.Client.Resources().GetControllerRuntimeClient().List(ctx, &nodes, ctrlclient.MatchingLabelsSelector{Selector: selector}), "list nodes")
	for _, node := range nodes.Items {
		if why := objects.CannotHost(&node); why != "" {
			s.passedOver[why] = append(s.passedOver[why], node.Name)
		} else {
			chosen = append(chosen, node)
		}
	}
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
	if err == nil && objects.CannotHost(&now) != objects.Leaving {
		return false
	}
	s.passOver(p, objects.Leaving)
	return true
}

func (s *sweep) passOver(p *probe, why string) {
	if p.lent || slices.Contains(s.passedOver[why], p.node.Name) {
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
