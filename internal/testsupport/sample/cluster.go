// Package sample makes up clusters for tests and benchmarks, and prints them as "kubectl get" would.
// It panics on a cluster that could not exist, which is a mistake in the test.
package sample

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
)

const kubeletVersion = "v1.34.3"

// A fixed clock makes the same cluster print the same bytes.
var (
	// Now is when every cluster is taken.
	Now     = metav1.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)
	justNow = metav1.NewTime(Now.Add(-5 * time.Second))
	longAgo = metav1.NewTime(Now.AddDate(0, 0, -9))
)

// The priority classes that every cluster has.
const (
	clusterCritical = "system-cluster-critical"
	NodeCritical    = "system-node-critical"
)

var priorities = map[string]int32{clusterCritical: 2_000_000_000, NodeCritical: 2_000_001_000}

type object interface {
	runtime.Object
	metav1.Object
}

// A Cluster is a list of objects that agree with each other.
type Cluster struct {
	items      []object
	nodes      []*node
	namespaces map[string]bool
	serial     int
}

// New returns a cluster with no nodes.
func New() *Cluster {
	c := &Cluster{namespaces: map[string]bool{}}
	c.Team(metav1.NamespaceDefault, "")
	// Input with no PodDisruptionBudget at all is taken to be partial.
	c.Team(metav1.NamespaceSystem, "").AddBudget("unused", map[string]string{"app": "unused"}, OneAtATime)
	for _, name := range []string{clusterCritical, NodeCritical} {
		c.add(&schedulingv1.PriorityClass{ObjectMeta: c.meta("", name, nil), Value: priorities[name]})
	}
	return c
}

// A Team adds workloads to one namespace.
type Team struct {
	Namespace string
	cluster   *Cluster
	pool      string
	pods      []*corev1.Pod
}

// Team returns a team whose pods select a pool, or no pool if it is empty.
func (c *Cluster) Team(namespace, pool string) *Team {
	if !c.namespaces[namespace] {
		c.namespaces[namespace] = true
		c.add(&corev1.Namespace{
			ObjectMeta: c.meta("", namespace, map[string]string{corev1.LabelMetadataName: namespace}),
			Status:     corev1.NamespaceStatus{Phase: corev1.NamespaceActive},
		})
		c.add(&corev1.ServiceAccount{ObjectMeta: c.meta(namespace, "default", nil)})
	}
	return &Team{Namespace: namespace, cluster: c, pool: pool}
}

// Isolate adds a pool, and returns a team of the same name that has it to itself.
func (c *Cluster) Isolate(name string, pool Pool) *Team {
	c.addPool(name, pool)
	return c.Team(name, name)
}

// AddObject adds an object to the team's namespace.
func (t *Team) AddObject(item object) {
	item.SetNamespace(t.Namespace)
	t.cluster.add(item)
}

// Omit leaves out a kind, as a user does who forgets to ask kubectl for it.
func (c *Cluster) Omit(kind string) {
	c.items = slices.DeleteFunc(c.items, func(item object) bool { return kindOf(item) == kind })
}

// Each returns the objects of a type, to be changed.
func Each[T object](c *Cluster) (found []T) {
	for _, item := range c.items {
		if typed, ok := item.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}

// JSON is the output of "kubectl get KINDS -A -o json".
func (c *Cluster) JSON() []byte {
	items := slices.SortedStableFunc(slices.Values(c.items), func(a, b object) int {
		return cmp.Or(cmp.Compare(kindOf(a), kindOf(b)), cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return must(json.MarshalIndent(struct {
		APIVersion string          `json:"apiVersion"`
		Items      []object        `json:"items"`
		Kind       string          `json:"kind"`
		Metadata   metav1.ListMeta `json:"metadata"`
	}{APIVersion: "v1", Items: items, Kind: "List"}, "", "    "))
}

func (c *Cluster) add(item object) {
	kinds, _, err := scheme.Scheme.ObjectKinds(item)
	if err != nil {
		panic(err)
	}
	item.GetObjectKind().SetGroupVersionKind(kinds[0])
	c.items = append(c.items, item)
}

func (c *Cluster) meta(namespace, name string, labels map[string]string, owners ...metav1.OwnerReference) metav1.ObjectMeta {
	uid := c.newUID()
	return metav1.ObjectMeta{
		Namespace: namespace, Name: name, Labels: labels, OwnerReferences: owners,
		UID: uid, ResourceVersion: fmt.Sprint(c.serial), Generation: 1, CreationTimestamp: longAgo,
	}
}

func (c *Cluster) newUID() types.UID {
	c.serial++
	return types.UID(uuid.NewSHA1(uuid.Nil, fmt.Append(nil, c.serial)).String())
}

func ownedBy(owner object) metav1.OwnerReference {
	return *metav1.NewControllerRef(owner, owner.GetObjectKind().GroupVersionKind())
}

func kindOf(item object) string { return item.GetObjectKind().GroupVersionKind().Kind }

func must(text []byte, err error) []byte {
	if err != nil {
		panic(err)
	}
	return text
}
