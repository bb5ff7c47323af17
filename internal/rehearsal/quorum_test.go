//go:build linux

package rehearsal

import (
	"bytes"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/testsupport/sample"
	"github.com/shakedown/shakedown/reports"
)

func TestEtcdOnNodesOfItsOwnCanLoseItsQuorum(t *testing.T) {
	g, cluster := NewWithT(t), sample.New()
	cluster.Isolate("store", sample.Pool{Size: 4})
	// The first and the fourth node are in az1.
	cluster.Team("kube-system", "store").Add(sample.Workload{Kind: sample.StaticPods, Name: "etcd", On: []int{1, 2, 4}, PriorityClass: sample.NodeCritical})

	options := Options{Drill: ZoneLoss, Snapshots: []string{"-"}, FailOn: finding.Risk, Repeat: 1, Out: t.TempDir()}
	report, err := Run(t.Context(), options, bytes.NewReader(cluster.JSON()), t.Output())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(report.Problems).To(BeEmpty())
	g.Expect(report.Findings).To(ConsistOf(SatisfyAll(
		HaveField("Object", "ControlPlane/kube-system"), HaveField("Particulars.Nodes", ConsistOf("store-1")),
		HaveField("Message", HavePrefix("with az1 lost, 1 of 3 etcd members")),
	)))
	g.Expect(report.Verdict).To(Equal(reports.Fail))
}
