package operator

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func instance(name, role string, available bool) Pod {
	return Pod{&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{roleLabel: role}}}, available}
}

func roles(changes []Relabel) map[string]string {
	byName := map[string]string{}
	for _, change := range changes {
		byName[change.Pod.Name] = change.Labels[roleLabel]
	}
	return byName
}

func TestCloudNativePGSwitchesOverOnlyToAnAvailableReplica(t *testing.T) {
	g, react := NewWithT(t), cloudNativePG.React
	g.Expect(react([]Pod{instance("a", replica, true), instance("b", primary, true)})).To(BeEmpty())
	g.Expect(react([]Pod{instance("a", primary, false), instance("b", replica, false)})).To(BeEmpty())
	g.Expect(roles(react([]Pod{instance("a", primary, false), instance("b", replica, false), instance("c", replica, true)}))).
		To(Equal(map[string]string{"a": replica, "c": primary}))
}

func TestAnOperatorIsKnownByTheGroupOfItsResource(t *testing.T) {
	g := NewWithT(t)
	g.Expect(For(schema.GroupKind{Group: "postgresql.cnpg.io", Kind: "Cluster"})).To(BeIdenticalTo(cloudNativePG))
	g.Expect(For(schema.GroupKind{Group: "cluster.x-k8s.io", Kind: "Cluster"})).To(BeNil())
}
