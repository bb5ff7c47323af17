package fault_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"

	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/internal/kube/objects"
)

const poll = 50 * time.Millisecond

func TestDrainAndPodKillOnARealControlPlane(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	cluster, assigned, injector := start(t)
	client, node := kubernetes.NewForConfigOrDie(cluster.Info().Config), assigned.Workers[0]
	pods, pdbs := client.CoreV1().Pods(metav1.NamespaceDefault), client.PolicyV1().PodDisruptionBudgets(metav1.NamespaceDefault)
	for _, name := range []string{"doomed", "guarded", "free"} {
		g.Expect(pods.Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}},
			Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "app", Image: objects.Image}}},
		}, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	}
	g.Expect(pdbs.Create(ctx, &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: "guard"}, Spec: policyv1.PodDisruptionBudgetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "guarded"}}, MinAvailable: new(intstr.FromInt32(1)),
	}}, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	g.Eventually(pdbs.Get, time.Minute, poll).WithArguments(ctx, "guard", metav1.GetOptions{}).Should(HaveField("Status.CurrentHealthy", int32(1)))
	left := func() (*corev1.PodList, error) { return pods.List(ctx, metav1.ListOptions{}) }

	kill := fault.KillPod(metav1.NamespaceDefault, "doomed")
	g.Expect(injector.Inject(ctx, kill)).To(Succeed())
	g.Expect(injector.Inject(ctx, kill)).To(MatchError(fault.ErrNoEffect))
	g.Eventually(left, time.Minute, poll).Should(HaveField("Items", HaveLen(2)))

	elsewhere := fault.Drain(node, "another-namespace")
	g.Expect(injector.Inject(ctx, elsewhere)).To(Succeed())
	g.Expect(injector.Inject(ctx, elsewhere)).To(MatchError(fault.ErrNoEffect))
	g.Expect(left()).To(HaveField("Items", HaveLen(2)))

	drained := make(chan error, 1)
	go func() { drained <- injector.Inject(ctx, fault.Drain(node)) }()
	g.Eventually(left, time.Minute, poll).Should(HaveField("Items", ConsistOf(HaveField("Name", "guarded"))))
	g.Expect(drained).NotTo(Receive())
	g.Expect(pdbs.Delete(ctx, "guard", metav1.DeleteOptions{})).To(Succeed())
	g.Eventually(drained, time.Minute).Should(Receive(Succeed()))
	g.Expect(left()).To(HaveField("Items", BeEmpty()))

	g.Expect(injector.UndoAll(ctx)).To(Succeed())
	g.Expect(client.CoreV1().Nodes().Get(ctx, node, metav1.GetOptions{})).To(HaveField("Spec.Unschedulable", false))
}
