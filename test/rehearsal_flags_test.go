//go:build linux

package test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/testsupport/sample"
)

var surgeCases = []rehearsalCase{
	{name: "local", build: alone(three, func(w *sample.Workload, fixed bool) {
		w.Kind, w.Budget, w.Storage = sample.StatefulSet, sample.Budget{MinAvailable: 1}, either(fixed, sample.LocalDisk, sample.ZonalDisk)
	}), flawed: matchers{
		is("data-loss", "StatefulSet/local/app", at("local-1")),
		is("drain-stalls", "StatefulSet/local/app", at("local-2")),
		is("never-returns", "StatefulSet/local/app", at("local-1")),
	}},
	// In place, this one stalls.
	{name: "full", build: func(c *sample.Cluster, name string, _ bool) {
		team := c.Isolate(name, sample.Pool{Size: 2})
		team.Add(sample.Workload{Kind: sample.DaemonSet, Name: "agent", Service: true})
		team.Add(safe(func(w *sample.Workload) { w.On, w.MilliCPU = []int{1, 1, 2, 2}, 1900 }))
	}},
}

func TestRehearsingASurge(t *testing.T) {
	rehearseCases(t, surgeCases, 1, "upgrade", "--strategy", "surge")
}

func oneWorkload(w sample.Workload) *sample.Cluster {
	cluster := sample.New()
	cluster.Isolate("shop", three).Add(w)
	return cluster
}

func TestRehearsingInParallelLosesBothReplicas(t *testing.T) {
	t.Parallel()
	cluster := oneWorkload(safe(func(w *sample.Workload) { w.Apart, w.Budget = true, sample.Budget{} }))
	// Its second drain waits for the first node to return, which is no stall.
	cluster.Team("bank", "shop").Add(safe(func(w *sample.Workload) { w.On, w.Apart = []int{1, 2, 3}, true }))
	i := rehearse(t, cluster, "upgrade", "--parallel", "2", "--fail-on", "risk")
	i.Expect(i.ends().Findings).To(ConsistOf(is("outage", "Deployment/shop/app")))
	i.exits(1)
}

func TestRehearsingChosenNodesInAGivenOrderRepeatedlyWithAWaiver(t *testing.T) {
	t.Parallel()
	cluster := oneWorkload(safe(func(w *sample.Workload) {
		w.On, w.Apart, w.Budget = []int{1, 2, 3}, true, sample.Budget{MinAvailable: 3}
	}))
	i := rehearse(t, cluster, "upgrade", "--nodes", "kubernetes.io/hostname!=shop-2", "--order", "order", "--repeat", "2", "--config", "waivers.yaml").
		withFile("order", "\ufeff# this one first\r\nnode/shop-3\r\n").
		withFile("waivers.yaml", `waivers: [{code: drain-stalls, object: "*/shop/*", reason: Moved by hand., expires: 2999-01-01}]`)
	i.Expect(i.ends().Findings).To(ConsistOf(is("drain-stalls", "Deployment/shop/app", HaveField("Particulars.Nodes", Equal([]string{"shop-3", "shop-1"})))))
	i.Expect(i.stdout()).To(ContainSubstring("seen in 2 of 2"))
	i.Expect(i.exits(0).artifact("junit.xml")).To(SatisfyAll(ContainSubstring("drain-stalls Deployment/shop/app"), ContainSubstring("Moved by hand.")))
}

func TestRehearsingWithoutAKind(t *testing.T) {
	t.Parallel()
	cluster := oneWorkload(safe(func(*sample.Workload) {}))
	cluster.Omit("ReplicaSet")
	i := rehearse(t, cluster, "upgrade", "--strategy", "surge")
	i.Expect(i.ends().Findings).To(ContainElement(is("unmodelled", "Kind/ReplicaSet")))
	i.exits(3)
}
