package clusters_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/reports"
)

func TestOwnImpliesOnlyWhatAnExistingClusterMayWithhold(t *testing.T) {
	g := NewWithT(t)
	own := clusters.Info{Capabilities: []clusters.Capability{clusters.Own}}
	implied := []clusters.Capability{
		clusters.Canaries, clusters.SecondNode, clusters.NoExecute, clusters.ThirdNode, clusters.ControlPlaneNode, clusters.Pending,
	}
	g.Expect(implied).To(HaveEach(Satisfy(own.Has)))
	g.Expect(implied).NotTo(ContainElement(Satisfy(clusters.Info{}.Has)))

	separate := []clusters.Capability{clusters.Kubelet, clusters.Power, clusters.OpenStack, clusters.StorageClass, clusters.VirtualNode}
	g.Expect(separate).NotTo(ContainElement(Satisfy(own.Has)))
	g.Expect(separate).To(HaveEach(Satisfy(clusters.Info{Capabilities: separate}.Has)))
	g.Expect(clusters.Info{Capabilities: implied}.Has(clusters.Own)).To(BeFalse())
}

func TestSinceComparesReleasesAsNumbers(t *testing.T) {
	for version, want := range map[string]bool{
		"v1.9.11":             false,
		"v1.29.15":            false,
		"v1.30.0-rc.1":        true,
		"v1.30.0":             true,
		"v1.31.2-eks-7f9249a": true,
		"v1.100.0":            true,
		"":                    false,
	} {
		info := clusters.Info{Cluster: reports.Cluster{Version: version}}
		NewWithT(t).Expect(info.Has(clusters.Since(30))).To(Equal(want), "for %q", version)
	}
}
