package sample

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Workers is the pool of the large clusters in which ordinary workloads run.
const Workers = "worker"

// Uniform returns workers with 30 pods each: two of DaemonSets, the rest of Deployments of ten with a PDB.
func Uniform(nodes int) *Cluster {
	const replicas, deploymentsInATeam = 10, 20
	c := New()
	c.addPool(Workers, Pool{Size: nodes, MilliCPU: 8000})
	for _, name := range []string{"cni", "kube-proxy"} {
		c.Team(metav1.NamespaceSystem, "").Add(Workload{Kind: DaemonSet, Name: name, PriorityClass: NodeCritical})
	}
	for i := range nodes * 28 / replicas {
		c.Team(fmt.Sprint("team-", i/deploymentsInATeam), "").Add(Workload{Name: fmt.Sprint("app-", i), Replicas: replicas, Budget: OneAtATime, Service: true})
	}
	return c
}

// Production returns a healthy cluster of 60 nodes, as untidy as a real one. Nothing in it blocks an upgrade.
func Production() *Cluster {
	c := New()
	c.addPool("control", Pool{Size: 3, ControlPlane: true})
	c.addPool("edge", Pool{Size: 3})
	c.addPool(Workers, Pool{Size: 52, MilliCPU: 8000, Cordoned: 17})
	c.addDiskDriver()
	c.addPool("virtual", Pool{Size: 2, MilliCPU: 100_000, Virtual: true})
	c.addSystem()
	c.addPlatform()
	c.addData()
	c.addApplications()
	return c
}

func (c *Cluster) addSystem() {
	control := c.Team(metav1.NamespaceSystem, "control")
	for _, command := range [][]string{
		{"etcd", "--data-dir=/var/lib/etcd"},
		{"kube-apiserver", "--enable-admission-plugins=NodeRestriction", "--etcd-servers=https://etcd.example:2379"},
		{"kube-controller-manager", "--leader-elect=true", "--node-monitor-grace-period=40s"},
		{"kube-scheduler", "--leader-elect=true"},
	} {
		control.Add(Workload{Kind: StaticPods, Name: command[0], Image: "registry.k8s.io/" + command[0] + ":" + kubeletVersion, Command: command, PriorityClass: NodeCritical})
	}
	control.Add(Workload{Name: "csi-controller", Replicas: 2, Apart: true, TolerateTaints: true, PriorityClass: clusterCritical})

	system := c.Team(metav1.NamespaceSystem, "")
	for _, name := range []string{"cni", "kube-proxy", "csi-node"} {
		system.Add(Workload{Kind: DaemonSet, Name: name, PriorityClass: NodeCritical, Edit: func(pod *corev1.PodSpec) { pod.HostNetwork = true }})
	}
	system.Add(Workload{Name: "coredns", Replicas: 2, Apart: true, Service: true, PriorityClass: clusterCritical})
	system.Add(Workload{Name: "metrics-server", Service: true, Storage: EmptyDir, PriorityClass: clusterCritical})
	c.AddClusterAutoscaler(Workers)
}

func (c *Cluster) addPlatform() {
	c.Team("ingress", "edge").Add(Workload{Name: "controller", Replicas: 3, NoSurge: true, Budget: OneAtATime, Service: true, Edit: func(pod *corev1.PodSpec) {
		pod.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 8443, HostPort: 443, Protocol: corev1.ProtocolTCP}}
	}})

	policy := c.Team("policy", Workers)
	policy.Add(Workload{Name: "engine", Replicas: 3, Budget: Budget{MinAvailable: 1}, Service: true})
	policy.AddWebhook(Webhook{Backend: "engine", Group: "*", Resources: []string{"*", "pods/eviction"}})

	mesh := c.Team("mesh", Workers)
	mesh.Add(Workload{Name: "injector", Replicas: 2, Budget: Budget{MinAvailable: 1}, Service: true, Autoscaled: true})
	mesh.AddWebhook(Webhook{Backend: "injector", Mutating: true, Namespaces: []string{"shop"}})

	certificates := c.Team("cert-manager", Workers)
	certificates.Add(Workload{Name: "controller"})
	certificates.Add(Workload{Name: "webhook", Service: true})
	certificates.AddWebhook(Webhook{Backend: "webhook", Group: "cert-manager.io", Resources: []string{"*/*"}})

	c.Team("monitoring", "").Add(Workload{Kind: DaemonSet, Name: "node-exporter", MilliCPU: 50, Service: true})
	monitoring := c.Team("monitoring", Workers)
	monitoring.Add(Workload{Name: "operator"})
	monitoring.Add(Workload{Name: "grafana", Storage: ZonalDisk, NoSurge: true, Service: true})
	monitoring.Add(Workload{Kind: StatefulSet, Name: "metrics", Owner: Prometheus, Replicas: 2, MilliCPU: 2000, Apart: true, Storage: ZonalDisk, Service: true})
	alertmanager := metav1.TypeMeta{APIVersion: Prometheus.APIVersion, Kind: "Alertmanager"}
	monitoring.Add(Workload{Kind: StatefulSet, Name: "alerts", Owner: alertmanager, Replicas: 3, Storage: ZonalDisk, Budget: OneAtATime, Service: true})
}

func (c *Cluster) addData() {
	data := c.Team("data", Workers)
	data.Add(Workload{Name: "cnpg-controller-manager"})
	data.Add(Workload{Name: "strimzi-cluster-operator"})
	data.AddPostgres("orders", 3, ZonalDisk)
	data.AddPostgres("accounts", 2, ZonalDisk)
	data.Add(Workload{Kind: Pods, Name: "kafka", Owner: StrimziPodSet, Replicas: 3, MilliCPU: 1000, Apart: true, Storage: ZonalDisk, Budget: Budget{MinAvailable: 2}})
	data.Add(Workload{Kind: StatefulSet, Name: "redis", Replicas: 6, AcrossZones: true, Storage: ZonalDisk, Budget: OneAtATime, Service: true})

	batch := c.Team("batch", Workers)
	batch.Add(Workload{Kind: Job, Name: "reindex", Replicas: 6, MilliCPU: 1000})
	for _, name := range []string{"backup", "invoices", "sitemap"} {
		batch.Add(Workload{Kind: CronJob, Name: name, Replicas: 2})
	}
	batch.Add(Workload{Name: "too-large", On: []int{Pending}, MilliCPU: 64_000})
	c.Team("batch", "virtual").Add(Workload{Name: "burst", Replicas: 4, TolerateTaints: true})
}

func (c *Cluster) addApplications() {
	for _, namespace := range []string{"shop", "search", "billing", "media", "support", "partners"} {
		team := c.Team(namespace, Workers)
		for _, w := range []Workload{
			{Name: "web", Replicas: 18, MilliCPU: 250, Autoscaled: true, Budget: Budget{MaxUnavailable: 3}, Updated: 7},
			{Name: "api", Replicas: 12, MilliCPU: 500, Autoscaled: true, AcrossZones: true, Budget: OneAtATime},
			{Name: "queue", Replicas: 15, MilliCPU: 300, Storage: EmptyDir, Budget: Budget{MinAvailable: 10}},
			{Name: "cache", Replicas: 6, MilliCPU: 200, Apart: true},
			{Name: "gateway", Replicas: 6, FailoverSeconds: 30, Budget: OneAtATime},
			{Name: "admin", Replicas: 2, Budget: Budget{MinAvailable: 1}},
		} {
			if w.Service = true; namespace == "shop" {
				w.SidecarMilliCPU = 100
			}
			team.Add(w)
		}
	}
}
