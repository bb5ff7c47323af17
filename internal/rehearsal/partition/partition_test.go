package partition_test

import (
	"bytes"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/internal/rehearsal/partition"
	"github.com/shakedown/shakedown/internal/snapshot"
	"github.com/shakedown/shakedown/internal/testsupport/sample"
)

func TestWhatTiesTwoPools(t *testing.T) {
	avoidsB := func(pod *corev1.PodSpec) {
		pod.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
			TopologyKey: corev1.LabelTopologyZone, Namespaces: []string{"b"}, LabelSelector: &metav1.LabelSelector{},
		}}}}
	}
	webhook := func(backend sample.Workload) func(*sample.Cluster) {
		return func(c *sample.Cluster) {
			team := c.Team("a", "a")
			backend.Name, backend.Replicas, backend.Service = "hook", 2, true
			team.Add(backend)
			team.AddWebhook(sample.Webhook{Backend: "hook", Namespaces: []string{"b"}})
		}
	}
	for name, c := range map[string]struct {
		add                func(*sample.Cluster)
		parts, independent int
	}{
		"nothing":                    {func(*sample.Cluster) {}, 2, 2},
		"a DaemonSet":                {func(c *sample.Cluster) { c.Team("a", "").Add(sample.Workload{Kind: sample.DaemonSet, Name: "cni"}) }, 2, 2},
		"a pod that may use both":    {func(c *sample.Cluster) { c.Team("a", "").Add(sample.Workload{Name: "any"}) }, 1, 1},
		"an anti-affinity":           {func(c *sample.Cluster) { c.Team("a", "a").Add(sample.Workload{Name: "rival", Edit: avoidsB}) }, 1, 1},
		"a webhook":                  {webhook(sample.Workload{}), 2, 1},
		"a webhook that a PDB keeps": {webhook(sample.Workload{Budget: sample.OneAtATime}), 2, 2},
		"a DaemonSet's webhook":      {webhook(sample.Workload{Kind: sample.DaemonSet, Budget: sample.Budget{MinAvailable: 1}}), 2, 1},
		"a quota": {func(c *sample.Cluster) {
			c.Team("a", "b").Add(sample.Workload{Name: "guest"})
			c.Team("a", "").AddObject(&corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: "quota"}})
		}, 1, 1},
		"a PDB": {func(c *sample.Cluster) {
			c.Team("a", "b").Add(sample.Workload{Name: "guest"})
			c.Team("a", "").AddBudget("both", nil, sample.Budget{MinAvailable: 1})
		}, 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			g, cluster := NewWithT(t), sample.New()
			for _, pool := range []string{"a", "b"} {
				cluster.Isolate(pool, sample.Pool{Size: 2}).Add(sample.Workload{Name: "app"})
			}
			c.add(cluster)
			source, err := snapshot.Read(t.Context(), []string{"-"}, bytes.NewReader(cluster.JSON()))
			g.Expect(err).NotTo(HaveOccurred())
			built, err := model.Build(source)
			g.Expect(err).NotTo(HaveOccurred())
			var nodes []partition.Node
			for _, node := range built.Nodes {
				nodes = append(nodes, partition.Node{Name: node.Name, Forms: []*corev1.Node{node}})
			}
			g.Expect(partition.Split(built, nodes)).To(HaveLen(c.parts))
			g.Expect(partition.Independent(built, nodes)).To(HaveLen(c.independent))

			nodes[0].RolledWith, nodes[3].RolledWith = "pool", "pool"
			g.Expect(partition.Split(built, nodes)).To(HaveLen(1))
		})
	}
}
