package bulk_test

import (
	"bytes"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/rehearsal/bulk"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/internal/snapshot"
	"github.com/shakedown/shakedown/internal/testsupport/sample"
)

// A shop is one pool of 30 nodes, all in one part.
type shop struct {
	*sample.Team
	cluster *sample.Cluster
}

func newShop() shop {
	cluster := sample.New()
	return shop{cluster.Isolate("shop", sample.Pool{Size: 30}), cluster}
}

// choose admits each replacement as its template has it.
func (s shop) choose(t *testing.T, atOnce int) (*model.Model, map[string]*bulk.Workload) {
	t.Helper()
	g := NewWithT(t)
	source, err := snapshot.Read(t.Context(), []string{"-"}, bytes.NewReader(s.cluster.JSON()))
	g.Expect(err).NotTo(HaveOccurred())
	built, err := model.Build(source)
	g.Expect(err).NotTo(HaveOccurred())
	part := bulk.Part{Workloads: built.Workloads, AtOnce: atOnce}
	for _, node := range built.Nodes {
		part.Nodes = append(part.Nodes, node.Name)
	}
	scope := bulk.Scope{Parts: []bulk.Part{part}, Nodes: built.Nodes, Taints: []corev1.Taint{objects.CordonTaint}}
	candidates := scope.Candidates(built)
	for _, candidate := range candidates {
		candidate.Next = &corev1.Pod{Spec: candidate.Template().Spec}
	}
	chosen := map[string]*bulk.Workload{}
	for _, workload := range scope.Choose(built, candidates) {
		chosen[workload.Workload.Ref.Name] = workload
	}
	return built, chosen
}

func edited(edit func(*corev1.PodSpec)) sample.Workload {
	return sample.Workload{Name: "app", Replicas: 3, Edit: edit}
}

func term(app, key string) []corev1.PodAffinityTerm {
	return []corev1.PodAffinityTerm{{TopologyKey: key, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}}}
}

func avoiding(app, key string) func(*corev1.PodSpec) {
	return func(pod *corev1.PodSpec) {
		pod.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: term(app, key)}}
	}
}

func TestPlainWorkloadsAreChosen(t *testing.T) {
	s := newShop()
	s.Add(sample.Workload{Name: "single"})
	s.Add(sample.Workload{Name: "guarded", Replicas: 4, Budget: sample.OneAtATime, Storage: sample.EmptyDir})
	s.Add(sample.Workload{Name: "apart", Replicas: 6, Apart: true, Budget: sample.Budget{MinAvailable: 5}})
	s.Add(sample.Workload{Name: "spread", Replicas: 6, AcrossZones: true})
	_, chosen := s.choose(t, 1)
	g := NewWithT(t)
	g.Expect(chosen).To(HaveLen(4))
	g.Expect(chosen["single"].Class).To(Equal(chosen["guarded"].Class))
	g.Expect(chosen["single"].Class).NotTo(Equal(chosen["apart"].Class))
}

func TestAWorkloadInQuestionIsNotChosen(t *testing.T) {
	alone := map[string]sample.Workload{
		"a PDB with no headroom":  {Name: "app", Replicas: 2, Budget: sample.Budget{MinAvailable: 2}},
		"a crashing replica":      {Name: "app", Replicas: 3, Crashing: 1},
		"a Pending replica":       {Name: "app", On: []int{1, sample.Pending}},
		"a rollout":               {Name: "app", Replicas: 6, Updated: 2},
		"a StatefulSet":           {Name: "app", Kind: sample.StatefulSet},
		"a Job":                   {Name: "app", Kind: sample.Job},
		"a claim":                 {Name: "app", Storage: sample.ZonalDisk},
		"a selector of no node":   {Name: "app", Select: map[string]string{"disk": "ssd"}},
		"a selector of one node":  {Name: "app", On: []int{1}, Select: map[string]string{corev1.LabelHostname: "shop-1"}},
		"nearly one on each node": {Name: "app", Replicas: 27, Apart: true},
		"half of each node":       {Name: "app", Replicas: 28, MilliCPU: 2100},
		"anti-affinity by zone":   edited(avoiding("app", corev1.LabelTopologyZone)),
		"another scheduler":       edited(func(pod *corev1.PodSpec) { pod.SchedulerName = "another" }),
		"a toleration of any taint": edited(func(pod *corev1.PodSpec) {
			pod.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		}),
		"a host port": edited(func(pod *corev1.PodSpec) {
			pod.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
		}),
		"a device": edited(func(pod *corev1.PodSpec) {
			pod.Containers[0].Resources.Requests["example.com/gpu"] = resource.MustParse("1")
		}),
		"affinity": edited(func(pod *corev1.PodSpec) {
			pod.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: term("app", corev1.LabelHostname)}}
		}),
		"a least number of domains": {Name: "app", Replicas: 3, AcrossZones: true, Edit: func(pod *corev1.PodSpec) {
			pod.TopologySpreadConstraints[0].MinDomains = new(int32(4))
		}},
	}
	cases := map[string]func(shop){
		"another's anti-affinity": func(s shop) {
			s.Add(sample.Workload{Name: "app"})
			s.Add(sample.Workload{Name: "rival", Edit: avoiding("app", corev1.LabelHostname)})
		},
		"two PDBs": func(s shop) {
			s.Add(sample.Workload{Name: "app", Replicas: 3, Budget: sample.OneAtATime})
			s.AddBudget("second", map[string]string{"app": "app"}, sample.OneAtATime)
		},
		"a shared PDB": func(s shop) {
			s.Add(sample.Workload{Name: "app", Replicas: 3})
			s.Add(sample.Workload{Name: "other", Replicas: 3})
			s.AddBudget("both", nil, sample.OneAtATime)
		},
		"a webhook's backend": func(s shop) {
			s.Add(sample.Workload{Name: "app", Replicas: 2, Service: true})
			s.AddWebhook(sample.Webhook{Backend: "app"})
		},
		"a quota": func(s shop) {
			s.Add(sample.Workload{Name: "app"})
			s.AddObject(&corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: "quota"}})
		},
		"a zone that it cannot use": func(s shop) {
			s.Add(sample.Workload{Name: "app", Replicas: 3, AcrossZones: true})
			s.cluster.Node("shop-30").Labels[corev1.LabelTopologyZone] = "az4"
			objects.SetTaint(s.cluster.Node("shop-30"), objects.CanaryTaint, true)
		},
	}
	for name, workload := range alone {
		cases[name] = func(s shop) { s.Add(workload) }
	}
	for name, build := range cases {
		t.Run(name, func(t *testing.T) {
			s := newShop()
			build(s)
			_, chosen := s.choose(t, 1)
			NewWithT(t).Expect(chosen).NotTo(HaveKey("app"))
		})
	}
}

func TestMoreNodesOutAtOnceNeedMoreCapacity(t *testing.T) {
	s := newShop()
	s.Add(sample.Workload{Name: "app", Replicas: 120, MilliCPU: 500})
	_, withOne := s.choose(t, 1)
	_, withFive := s.choose(t, 5)
	NewWithT(t).Expect(withOne).To(HaveKey("app"))
	NewWithT(t).Expect(withFive).To(BeEmpty())
}

func capacityOf(built *model.Model, chosen map[string]*bulk.Workload) *bulk.Capacity {
	capacity := bulk.NewCapacity(built)
	for _, node := range built.Nodes {
		capacity.SetNode(node.Name, node)
	}
	for _, group := range built.Groups {
		for _, pod := range group.Pods {
			capacity.Add(pod.Pod, chosen[group.Workload.Ref.Name])
		}
	}
	return capacity
}

func TestPlacementKeepsToTheRules(t *testing.T) {
	g, s := NewWithT(t), newShop()
	s.Add(sample.Workload{Name: "app", Replicas: 3, Apart: true, AcrossZones: true})
	built, chosen := s.choose(t, 1)
	capacity := capacityOf(built, chosen)

	node, certain := capacity.Place(chosen["app"], []string{"shop-1", "shop-3"})
	g.Expect(certain).To(BeTrue())
	g.Expect(objects.Zone(s.cluster.Node(node))).To(Equal("az2"))

	for _, each := range built.Nodes {
		if objects.Zone(each) == "az2" && each.Name != node {
			objects.SetTaint(each, objects.CordonTaint, true)
			capacity.SetNode(each.Name, each)
		}
	}
	_, certain = capacity.Place(chosen["app"], []string{"shop-1", "shop-3"})
	g.Expect(certain).To(BeFalse(), "other evicted pods could fill the one node that is left in that zone")
}

func TestHeldCapacityIsShownAndMayBeInTheWay(t *testing.T) {
	g, s := NewWithT(t), newShop()
	s.Add(sample.Workload{Name: "app", On: []int{1, 1}, MilliCPU: 1500})
	built, chosen := s.choose(t, 1)
	capacity := capacityOf(built, chosen)
	left := capacity.Show(s.cluster.Node("shop-1")).Status.Allocatable
	g.Expect([]string{left.Cpu().String(), left.Pods().String()}).To(Equal([]string{"1", "108"}))

	asking := func(cpu, node string) *corev1.Pod {
		requests := corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}}
		return &corev1.Pod{Spec: corev1.PodSpec{NodeSelector: map[string]string{corev1.LabelHostname: node}, Containers: []corev1.Container{{Resources: requests}}}}
	}
	g.Expect(capacity.InTheWay(asking("2", "shop-1"))).To(BeIdenticalTo(chosen["app"]))
	g.Expect(capacity.InTheWay(asking("1", "shop-1"))).To(BeNil(), "it fits")
	g.Expect(capacity.InTheWay(asking("2", "shop-2"))).To(BeNil(), "it cannot use that node")
	g.Expect(capacity.InTheWay(asking("5", "shop-1"))).To(BeNil(), "it would not fit the empty node")
	g.Expect(capacity.SuitsNoNode(asking("5", "shop-1"))).To(BeTrue())
	g.Expect(capacity.SuitsNoNode(asking("2", "shop-1"))).To(BeFalse())
}

func TestANodeIsOutdatedOnlyWhileItHoldsOtherThanWasShown(t *testing.T) {
	g, s := NewWithT(t), newShop()
	s.Add(sample.Workload{Name: "app", On: []int{1}})
	built, chosen := s.choose(t, 1)
	capacity, app := capacityOf(built, chosen), chosen["app"]
	pod, node := app.Pods[0].Pod, s.cluster.Node("shop-1")
	g.Expect(capacity.Outdated().UnsortedList()).To(ConsistOf("shop-1"))
	capacity.Show(node)

	capacity.Remove(pod, app)
	capacity.Add(pod, app)
	g.Expect(capacity.Outdated()).To(BeEmpty())

	capacity.Remove(pod, app)
	capacity.Show(node)
	capacity.Add(pod, app)
	g.Expect(capacity.Outdated().UnsortedList()).To(ConsistOf("shop-1"), "it was shown in between")
}

func TestOnlyANewNodeOrNewLabelsChangeTheRevision(t *testing.T) {
	g, s := NewWithT(t), newShop()
	capacity := capacityOf(s.choose(t, 1))
	node := s.cluster.Node("shop-1")
	changesIt := func(edit func(*corev1.Node)) bool {
		before := capacity.Revision()
		node = node.DeepCopy()
		edit(node)
		capacity.SetNode(node.Name, node)
		return capacity.Revision() != before
	}
	g.Expect(changesIt(func(node *corev1.Node) { node.Labels["disk"] = "ssd" })).To(BeTrue())
	g.Expect(changesIt(func(node *corev1.Node) { objects.SetTaint(node, objects.CordonTaint, true) })).To(BeFalse())
	g.Expect(changesIt(func(node *corev1.Node) { node.Name = "shop-new" })).To(BeTrue())
}
