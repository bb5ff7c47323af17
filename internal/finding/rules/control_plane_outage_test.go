package rules_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/rehearsal"
	"github.com/shakedown/shakedown/internal/testsupport/sample"
	"github.com/shakedown/shakedown/reports"
)

func TestEtcdOnNodesOfItsOwnLosesItsQuorum(t *testing.T) {
	cluster, _ := shop(sample.Pool{Size: 4})
	// The first and the fourth node are in az1.
	cluster.Team("kube-system", "shop").Add(sample.Workload{Kind: sample.StaticPods, Name: "etcd", On: []int{1, 2, 4}, PriorityClass: sample.NodeCritical})
	NewWithT(t).Expect(judged(t, cluster, rehearsal.Options{Kind: reports.ZoneLoss}).Findings).To(ConsistOf(
		And(is("outage", "ControlPlane/kube-system", "with az1 lost, 1 of 3 etcd members"), at("shop-1")),
	))
}

func TestAControlPlaneWithNoStaticPodsGetsANote(t *testing.T) {
	cluster, _ := shop(sample.Pool{Size: 1, ControlPlane: true}, sample.Workload{Kind: sample.DaemonSet, Name: "agent"})
	result := judged(t, cluster, lossOf("shop-1"))
	NewWithT(t).Expect(result).To(And(HaveField("Findings", BeEmpty()), HaveField("Notes", ConsistOf(HavePrefix("no control-plane node is left")))))
}
