package node

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/status"
	"github.com/shakedown/shakedown/framework/taints"
	"github.com/shakedown/shakedown/framework/workload"
)

// A probe is a pod on one node.
type probe struct {
	node     corev1.Node
	workload *framework.Workload
	pod      corev1.Pod
	// peerOnly is true of a node that is there only for the group to reach.
	peerOnly bool
	// skipReason says why the node could not be checked, if so.
	skipReason string
}

// A trial is something that a probe must come to be able to do. complaint is what it last failed at.
type trial struct {
	from, to  *probe
	try       func() (complaint string)
	complaint string
}

// failing returns the trials that did not succeed in time. They share one wait.
func failing(ctx context.Context, f *framework.Fixture, trials []*trial) []*trial {
	f.Try(ctx, func() bool {
		trials = slices.DeleteFunc(trials, func(t *trial) bool {
			t.complaint = t.try()
			return t.complaint == ""
		})
		return len(trials) == 0
	})
	return trials
}

func (s *sweep) check(ctx context.Context, nodes []corev1.Node) {
	probes := s.deploy(ctx, nodes)
	started := s.start(ctx, slices.Clone(probes))
	s.reachServices(ctx, s.reachPods(ctx, started))
	for _, p := range probes {
		p.workload.Remove(ctx)
	}
}

// deploy joins two nodes from outside to the group, since a pool that is cut off still reaches itself. It also takes
// three to tell which end of a path is at fault. They come first, and so have the Services.
func (s *sweep) deploy(ctx context.Context, nodes []corev1.Node) (probes []*probe) {
	for _, outsider := range s.outsiders {
		if len(probes) < 2 && !slices.ContainsFunc(nodes, func(node corev1.Node) bool { return node.Name == outsider.Name }) {
			probes = append(probes, &probe{node: outsider, peerOnly: true})
		}
	}
	for _, node := range nodes {
		probes = append(probes, &probe{node: node})
	}
	s.swept += len(nodes)
	for _, p := range probes {
		var tolerations []corev1.Toleration
		for _, taint := range taints.NoExecute(&p.node) { // no other matters to a pod with a nodeName
			tolerations = append(tolerations, taints.Toleration(taint))
		}
		s.serial++
		p.workload = s.f.Deploy(ctx, fmt.Sprint("sweep-", s.serial),
			workload.As(workload.BarePods), workload.OnNode(p.node.Name), workload.Tolerate(tolerations...), workload.MilliCPU(1))
	}
	return probes
}

// start returns the probes that run.
func (s *sweep) start(ctx context.Context, probes []*probe) []*probe {
	s.f.By("start pods, from " + probes[0].node.Name + " on")
	var trials []*trial
	for _, p := range probes {
		trials = append(trials, &trial{from: p, try: func() string {
			pods := p.workload.Placement(ctx).Pods
			if len(pods) == 0 {
				p.pod, p.skipReason = corev1.Pod{}, displaced
				return ""
			}
			p.pod = pods[0]
			if status.RejectedByKubelet(&p.pod) {
				p.skipReason = full
			}
			if p.skipReason != "" || status.PodReady(&p.pod) {
				return ""
			}
			return cmp.Or(status.PullFailure(&p.pod), p.pod.Status.Message, "it is "+string(p.pod.Status.Phase))
		}})
	}
	for _, t := range failing(ctx, s.f, trials) {
		s.blame(ctx, t.from, "starts no pod: "+t.complaint)
	}
	return slices.DeleteFunc(probes, func(p *probe) bool {
		if status.PodReady(&p.pod) && !s.f.CanExec(ctx, p.pod) {
			p.skipReason = noExec
		}
		if p.skipReason != "" && !s.gone(ctx, p) {
			s.passOver(p, p.skipReason)
		}
		return p.skipReason != "" || !status.PodReady(&p.pod)
	})
}

// reachPods returns the probes that are not to blame for a failure.
func (s *sweep) reachPods(ctx context.Context, probes []*probe) []*probe {
	s.f.By("reach pods on other nodes")
	if len(probes) == 1 {
		s.f.Note(probes[0].node.Name + " had no pod on another node to reach")
	}
	trials := ring(probes)
	for _, t := range trials {
		t.try = func() string { return s.ask(ctx, t.from, t.to.pod.Status.PodIP, t.to) }
	}
	failed := failing(ctx, s.f, trials)
	blamed := culprits(probes, failed)
	for _, t := range failed {
		switch {
		case blamed[t.from]:
			s.blame(ctx, t.from, fmt.Sprintf("reaches no pod on %s: %s", t.to.node.Name, t.complaint))
		case blamed[t.to] || t.from.peerOnly:
			s.blame(ctx, t.to, fmt.Sprintf("is not reached from %s: %s", t.from.node.Name, t.complaint))
		default:
			s.blame(ctx, t.from, fmt.Sprintf("reaches no pod on %s, though both reach others: %s", t.to.node.Name, t.complaint))
		}
	}
	return slices.DeleteFunc(probes, func(p *probe) bool { return blamed[p] })
}

func peers(probes []*probe) int { return min(2, len(probes)-1) }

// ring has a path from each probe to the next two.
func ring(probes []*probe) (paths []*trial) {
	for i, p := range probes {
		for step := range peers(probes) {
			paths = append(paths, &trial{from: p, to: probes[(i+1+step)%len(probes)]})
		}
	}
	return paths
}

// culprits are the probes that failed on all of their paths out, or on all of those in.
// One that is only a peer must have failed on both, or it would be blamed for a whole group that is cut off.
func culprits(probes []*probe, failed []*trial) map[*probe]bool {
	out, in := map[*probe]int{}, map[*probe]int{}
	for _, t := range failed {
		out[t.from]++
		in[t.to]++
	}
	blamed := map[*probe]bool{}
	for _, p := range probes {
		worst := max(out[p], in[p])
		if p.peerOnly {
			worst = min(out[p], in[p])
		}
		blamed[p] = worst > 0 && worst == peers(probes)
	}
	return blamed
}

// reachServices uses two Services, so that no probe is sent back to itself.
func (s *sweep) reachServices(ctx context.Context, probes []*probe) {
	s.f.By("reach a Service, and resolve its name")
	var services []*corev1.Service
	for _, p := range probes[:min(2, len(probes))] {
		services = append(services, p.workload.Expose(ctx))
	}
	var trials []*trial
	for i, p := range probes {
		behind := 0
		if i == 0 {
			behind = len(services) - 1
		}
		service := services[behind]
		trials = append(trials, &trial{from: p, try: func() string {
			if complaint := s.ask(ctx, p, service.Spec.ClusterIP, probes[behind]); complaint != "" {
				return "reaches no Service: " + complaint
			}
			if address := s.f.Resolve(ctx, p.pod, service.Name); address != service.Spec.ClusterIP {
				return fmt.Sprintf("does not resolve a Service's name: got %q", address)
			}
			return ""
		}})
	}
	for _, t := range failing(ctx, s.f, trials) {
		s.blame(ctx, t.from, t.complaint)
	}
	for _, service := range services {
		s.f.Must(s.f.Client.Resources().Delete(ctx, service), "delete a Service")
	}
}

// ask returns why a request to the address did not get the peer's answer, or "".
func (s *sweep) ask(ctx context.Context, from *probe, address string, peer *probe) string {
	switch answer, err := s.f.Request(ctx, from.pod, address, workload.Port); {
	case err != nil:
		return err.Error()
	case answer != peer.pod.Name:
		return fmt.Sprintf("the answer was %q", answer)
	default:
		return ""
	}
}
