//go:build linux

package test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/testsupport/sample"
	"github.com/shakedown/shakedown/reports"
)

var (
	largeClusters = flag.Uint64("large-clusters", 20, "how many generated clusters to rehearse with and without short cuts")
	largeNodes    = flag.Int("large-nodes", 100, "how many nodes each of them has")
	largeOnce     = flag.Bool("large-once", false, "repeat no close call, which halves the time")
	largeSeed     = flag.Uint64("large-seed", 1, "the seed of the first of them")
)

// fill gives a pool of 4-core nodes plain workloads, until they take so many thousandths of a core of each node, on average.
func fill(team *sample.Team, nodes int, milliCPU int64, random *rand.Rand) {
	for i, taken := 0, int64(0); taken < milliCPU*int64(nodes); i++ {
		w := sample.Workload{Name: fmt.Sprint("app-", i), Replicas: 1 + random.IntN(6), MilliCPU: 300 + 100*random.Int64N(3), Budget: sample.OneAtATime}
		w.AcrossZones, w.Apart = i%10 == 0, i%10 == 5
		team.Add(w)
		taken += w.MilliCPU * int64(w.Replicas)
	}
}

// plantTooLarge is two pods on the first node, for which the plain pods leave no other node the capacity.
func plantTooLarge(team *sample.Team) {
	team.Add(sample.Workload{Name: "app", On: []int{1, 1}, MilliCPU: 1950, Budget: sample.OneAtATime})
}

// plantsBesideBulk are flaws, and near misses, that have to do with plain pods or look like them.
var plantsBesideBulk = map[string]func(*sample.Team){
	"account": func(team *sample.Team) {
		for _, pod := range team.Add(sample.Workload{Name: "app", Replicas: 3, Edit: func(pod *corev1.PodSpec) { pod.ServiceAccountName = "gone" }}) {
			pod.Spec.ServiceAccountName = "gone"
		}
	},
	"shared-pdb": func(team *sample.Team) {
		team.Add(sample.Workload{Name: "app", Replicas: 3})
		team.Add(sample.Workload{Name: "other", Replicas: 2, Crashing: 1})
		team.AddBudget("both", nil, sample.OneAtATime)
	},
	// The app is evicted first, and no zone is ever without a plain pod. Otherwise the two would race for a zone, and either could lose.
	"zones-apart": func(team *sample.Team) {
		team.Add(sample.Workload{Name: "plain", Replicas: 6, AcrossZones: true, Budget: sample.OneAtATime})
		team.Add(sample.Workload{Name: "app", On: []int{1}, MilliCPU: 10, Edit: func(pod *corev1.PodSpec) {
			pod.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
				TopologyKey: corev1.LabelTopologyZone, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "plain"}},
			}}}}
		}})
	},
	"local": func(team *sample.Team) {
		team.Add(sample.Workload{Kind: sample.StatefulSet, Name: "app", Replicas: 2, Storage: sample.LocalDisk, Budget: sample.OneAtATime})
	},
	"scheduler": func(team *sample.Team) {
		team.Add(sample.Workload{Name: "app", Replicas: 2, Edit: func(pod *corev1.PodSpec) { pod.SchedulerName = "another" }})
	},
}

var rehearsalsOfPlants = [][]string{{"upgrade"}, {"upgrade", "--strategy", "surge"}, {"upgrade", "--parallel", "2"}, {"node-loss"}}

// withPlants returns a cluster of two pools with some of the plants. A small one that is full would keep no pod in bulk, so most are not.
func withPlants(nodes int, seed uint64) *sample.Cluster {
	cluster, random := sample.New(), rand.New(rand.NewPCG(seed, 0))
	workers := nodes * 3 / 4
	general, other := cluster.Isolate(sample.Workers, sample.Pool{Size: workers}), cluster.Isolate("other", sample.Pool{Size: nodes - workers})
	cluster.Team(metav1.NamespaceSystem, "").Add(sample.Workload{Kind: sample.DaemonSet, Name: "cni", MilliCPU: 50, PriorityClass: sample.NodeCritical})
	load := 500 + random.Int64N(1000)
	if seed%5 == 0 {
		plantTooLarge(cluster.Team("too-large", sample.Workers))
	}
	if seed%5 == 0 || nodes >= 100 {
		load = 2500
	}
	fill(general, workers, load, random)
	fill(other, nodes-workers, 500, random)
	all := maps.Clone(plantsBesideBulk)
	for name, each := range plants {
		all[name] = each.plant
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if random.IntN(3) == 0 {
			all[name](cluster.Team(name, sample.Workers))
		}
	}
	return cluster
}

func blockersAndUnknowns(report reports.Report) (names []string) {
	for _, found := range report.Findings {
		if found.Severity != finding.Risk {
			names = append(names, found.Severity+" "+found.Name())
		}
	}
	return names
}

func TestShortCutsCostNoFinding(t *testing.T) {
	long(t)
	// A cluster shows little unless it has a finding to lose, and more pods in bulk than the pool with no plants has.
	var compared, telling atomic.Uint64
	t.Cleanup(func() {
		NewWithT(t).Expect(telling.Load()).To(BeNumerically(">=", compared.Load()/3), "clusters with a finding, and a fifth of their pods in bulk")
	})
	for seed := *largeSeed; seed < *largeSeed+*largeClusters; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			cluster, flags := withPlants(*largeNodes, seed), rehearsalsOfPlants[seed%uint64(len(rehearsalsOfPlants))]
			if *largeOnce {
				flags = slices.Concat(flags, []string{"--repeat", "1"})
			}
			short := rehearse(t, cluster, flags...).ends()
			exhaustive := rehearse(t, cluster, slices.Concat(flags, []string{"--exhaustive"})...).ends()
			t.Logf("%d of %d pods in bulk: %s in %s, and in %s", short.Rehearsal.InBulk, short.Rehearsal.Pods,
				blockersAndUnknowns(short), short.Seconds.Duration(), exhaustive.Seconds.Duration())
			compared.Add(1)
			if 5*short.Rehearsal.InBulk >= short.Rehearsal.Pods && len(blockersAndUnknowns(exhaustive)) > 0 {
				telling.Add(1)
			}
			g := NewWithT(t)
			g.Expect(exhaustive.Rehearsal.InBulk).To(BeZero())
			g.Expect(blockersAndUnknowns(short)).To(ConsistOf(blockersAndUnknowns(exhaustive)))
		})
	}
}

// twoPools has 30 nodes with few pods. Each pool has a blocker, and the workers' is there only for the capacity that plain pods take.
func twoPools() *sample.Cluster {
	cluster, random := sample.New(), rand.New(rand.NewPCG(1, 0))
	workers, other := cluster.Isolate(sample.Workers, sample.Pool{Size: 15}), cluster.Isolate("other", sample.Pool{Size: 15})
	plantTooLarge(cluster.Team("too-large", sample.Workers))
	workers.Add(sample.Workload{Name: "app", Replicas: 14, MilliCPU: 2100, On: []int{2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}})
	for i := range 10 {
		workers.Add(sample.Workload{Name: fmt.Sprint("small-", i), On: []int{2 + i}})
	}
	fill(other, 15, 1000, random)
	other.Add(sample.Workload{Name: "single"})
	plantsBesideBulk["account"](cluster.Team("account", "other"))
	plants["headroom"].plant(cluster.Team("headroom", "other"))
	return cluster
}

var blockersOfTwoPools = []string{
	"blocker drain-stalls Deployment/too-large/app", "blocker drain-stalls Deployment/headroom/app", "blocker never-returns Deployment/account/app",
}

func TestPodsInBulkHideNoBlocker(t *testing.T) {
	t.Parallel()
	i := rehearse(t, twoPools(), "upgrade", "--repeat", "1")
	report := i.ends()
	i.Expect(blockersAndUnknowns(report)).To(ConsistOf(blockersOfTwoPools))
	i.Expect(report.Rehearsal.InBulk).To(BeNumerically(">", 20))
	i.Expect(report.Rehearsal.OneByOne).To(ContainElements("Deployment/account/app", "Deployment/worker/small-0"))
	i.Expect(report.Rehearsal.OneByOne).NotTo(ContainElement("Deployment/other/single"))
	i.Expect(i.stdout()).To(MatchRegexp(`(?s)found: .*Deployment/headroom/app.*building the twin.*so it begins again`))
	i.Expect(report.Findings).To(ContainElement(is("outage", "Deployment/other/single")))
}

// withNowhereToGo has pods with no node but their own, each moved in another way, beside a pool in bulk.
func withNowhereToGo() *sample.Cluster {
	cluster, single := sample.New(), sample.Pool{Size: 1}
	plain := cluster.Isolate("plain", sample.Pool{Size: 17})
	plain.Add(sample.Workload{Name: "app", Replicas: 17})
	plain.AddOperator("postgres-operator")
	cluster.Isolate("migrated", single).AddVirtualMachine(sample.Workload{Name: "desktop"}, metav1.ConditionTrue)
	cluster.Isolate("restarted", single).AddSpilo("db", 1)
	cluster.Isolate("tolerant", single).Add(sample.Workload{Name: "app", Edit: func(pod *corev1.PodSpec) {
		pod.Tolerations = append(pod.Tolerations, corev1.Toleration{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute})
	}})
	return cluster
}

func TestBesidePodsInBulkNoPodGoesToANodeThatIsCordonedOrLost(t *testing.T) {
	for _, kind := range []string{"upgrade", "node-loss"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			i := rehearse(t, withNowhereToGo(), kind, "--repeat", "1")
			i.Expect(i.ends().Rehearsal.InBulk).To(BeNumerically(">=", 17))
			open, unbound, placed := map[string]bool{}, map[types.UID]bool{}, 0
			for _, entry := range i.history() {
				if node := entry.Node; node != nil {
					open[node.Name] = node.Ready && !node.Unschedulable
				}
				pod := entry.Pod
				if pod == nil {
					continue
				}
				if unbound[pod.UID] && pod.Node != "" {
					placed++
					i.Expect(open).To(HaveKeyWithValue(pod.Node, true), "%s/%s was bound to it", pod.Namespace, pod.Name)
				}
				unbound[pod.UID] = pod.Node == ""
			}
			i.Expect(placed).NotTo(BeZero())
		})
	}
}

func TestRehearsalShardsGiveTheFindingsOfTheWhole(t *testing.T) {
	long(t)
	for _, kind := range [][]string{{"upgrade", "--window", "1h"}, {"node-loss"}} {
		t.Run(kind[0], func(t *testing.T) {
			flags := slices.Concat(kind, []string{"--repeat", "1"})
			whole, folders := rehearse(t, twoPools(), flags...).ends(), []string{"report"}
			for index := 1; index <= 2; index++ {
				shard := rehearse(t, twoPools(), append(flags, "--shard", strconv.Itoa(index)+"/2")...)
				shard.Expect(shard.ends().Rehearsal.Steps).To(HaveLen(15))
				folders = append(folders, filepath.Join(shard.work, "artifacts"))
			}
			i := prepare(t, append(folders, "--out", "artifacts")...)
			joined := i.ends()
			i.Expect(namesOf(joined)).To(ConsistOf(namesOf(whole)))
			i.Expect(joined.Verdict).To(Equal(whole.Verdict))
			i.Expect(joined.Rehearsal.Steps).To(Equal(whole.Rehearsal.Steps))
			prepare(t, folders[:2]...).start().awaitOutput("shard 2/2 is missing")
		})
	}
}

func namesOf(report reports.Report) (names []string) {
	for _, found := range report.Findings {
		names = append(names, found.Severity+" "+found.Name())
	}
	return names
}

func TestAKilledRehearsalKeepsWhatItHasFound(t *testing.T) {
	t.Parallel()
	i := rehearse(t, twoPools(), "upgrade").start().awaitOutput("building the twin")
	<-i.session.Kill().Exited
	i.Expect(i.report().Unfinished).To(BeTrue())
	i.Expect(blockersAndUnknowns(i.report())).To(ConsistOf("blocker drain-stalls Deployment/headroom/app"))
}
