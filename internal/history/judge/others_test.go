package judge_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/shakedown/shakedown/internal/history/judge"
	"github.com/shakedown/shakedown/reports"
)

func TestALackOfRoomIsOtherPeoplesDoingUnlessTheSpecFilledTheNode(t *testing.T) {
	g := NewWithT(t)
	full := reports.History{{Pod: &reports.Pod{Name: "web", Unschedulable: "0/9 nodes are available: 2 Insufficient cpu."}}}
	g.Expect(judge.Contention(full, false)).To(HavePrefix("web found no capacity"))
	g.Expect(judge.Contention(full, true)).To(BeEmpty())
	g.Expect(judge.Contention(reports.History{{Pod: &reports.Pod{Unschedulable: "2 node(s) had untolerated taint"}}}, false)).To(BeEmpty())
	g.Expect(judge.Contention(reports.History{
		{Pod: &reports.Pod{Name: "web", Disruption: corev1.PodReasonPreemptionByScheduler}},
	}, true)).To(HavePrefix("web was preempted"))
}

func TestOnlyAChangeThatNoFaultMadeIsMeddling(t *testing.T) {
	g := NewWithT(t)
	open, cordoned := reports.Entry{Node: &reports.Node{Name: "a"}}, reports.Entry{Node: &reports.Node{Name: "a", Unschedulable: true}}
	fault := func(name string) reports.Entry { return reports.Entry{Fault: &reports.Fault{Name: name, Node: "a"}} }
	g.Expect(judge.OutsideChange(reports.History{open, fault("cordon a"), cordoned})).To(BeEmpty())
	g.Expect(judge.OutsideChange(reports.History{cordoned, cordoned})).To(BeEmpty())
	g.Expect(judge.OutsideChange(reports.History{open, {Fault: &reports.Fault{Node: "a", Probe: true}}, cordoned})).To(ContainSubstring("a during the spec"))
}
