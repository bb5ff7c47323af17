//go:build linux

package test

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/clusters/embedded"
	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/framework/workload"
	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/reports"
)

func TestExistingHarmsNoBystander(t *testing.T) {
	t.Parallel()
	cluster := simulatedSite(t, embedded.Options{})

	t.Run("under restricted Pod Security and a small quota, with a credential plugin and a private image", func(t *testing.T) {
		s := cluster.in(t)
		s.govern(4)
		const password = `{"auths": {"registry.example.com": {"password": "hunter2"}}}`
		s.create(&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: "registry", Namespace: shop},
			Type:       corev1.SecretTypeDockerConfigJson, StringData: map[string]string{corev1.DockerConfigJsonKey: password},
		})
		defer s.staysAsItIs()()
		ran := []string{"lifecycle/create-flow", "lifecycle/rejected-requests", "placement/defaults", "taint/as-found"}
		token := s.token("shakedown", "shakedown-pull-secret")
		i := s.commandAs("", "run", "--cluster", "existing", "--image", "registry.example.com/busybox", "--pull-secret", "shop/registry",
			"--focus", only(ran, []string{"network/host-port", "affinity/node-one-value"}))
		i.withFile("credential", fmt.Sprintf(`{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": %q}}`, token))
		i.withFile("kubeconfig",
			s.gate.kubeconfig("exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: cat, args: [credential]}"))
		i.answering("y\n").passes(ran)
		s.Expect(i.spec("network/host-port").Reason).To(ContainSubstring("violates PodSecurity"))
		s.Expect(i.spec("affinity/node-one-value").Reason).To(ContainSubstring("exceeded quota"))
		i.keepsSecret(token)
		i.keepsSecret("hunter2")
	})

	t.Run("a DaemonSet is evicted only if the config names it, and a required skip is no pass", func(t *testing.T) {
		s := cluster.in(t)
		set := s.addDaemonSet("logs", workload.Tolerate(objects.Tolerating(objects.CanaryTaint)))
		defer func() {
			s.Expect(s.api.Delete(s.ctx, set)).To(Succeed())
			s.Eventually(s.readyPods).WithArguments("logs").Should(BeEmpty())
		}()
		check := s.staysAsItIs()
		i := s.run("--canary-nodes", canaries, "--focus", "^taint/(no-execute|identity)$", "--config", "config.yaml").
			withFile("config.yaml", "require: [taint/no-execute]").start().exits(3)
		s.Expect(i.report().Problems).To(ConsistOf(MatchRegexp("taint/no-execute is required.* DaemonSet shop/logs")))
		check()
		if testing.Short() {
			return
		}

		before := s.readyPods("logs")
		s.run("--canary-nodes", canaries, "--focus", "^taint/no-execute$", "--config", "config.yaml").
			withFile("config.yaml", "evictableDaemonSets: [shop/logs]").passes([]string{"taint/no-execute"})
		s.Expect(s.readyPods("logs")).To(SatisfyAll(HaveLen(len(before)), Not(ContainElement(HaveField("UID", on(before, s.workers[0]).UID)))))
	})

	t.Run("a DaemonSet that cannot return to a canary is not waited for, and the report says so", func(t *testing.T) {
		long(t)
		s := cluster.in(t)
		for _, canary := range s.workers[:2] {
			s.edit(canary, func(node *corev1.Node) { node.Spec.Taints = nil })
		}
		set := s.addDaemonSet("plain")
		s.offer(s.workers[:2]...)
		report := s.run("--canary-nodes", canaries, "--focus", "^taint/no-execute$", "--config", "config.yaml").
			withFile("config.yaml", "evictableDaemonSets: [shop/plain]").passes([]string{"taint/no-execute"}).report()
		s.Expect(report.Visit.Changes).To(ContainElement(HavePrefix("evict shop/plain from worker-a-1, where it returns only")))
		s.Expect(s.api.Delete(s.ctx, set)).To(Succeed())
		s.Eventually(s.readyPods).WithArguments("plain").Should(BeEmpty())
	})

	t.Run("a failure on a node that someone cordons meanwhile is no failure of the cluster", func(t *testing.T) {
		long(t)
		s := cluster.in(t)
		s.once(`^POST /api/v1/namespaces `, func() { s.editForNow(s.workers[0], func(node *corev1.Node) { node.Spec.Unschedulable = true }) })
		i := s.run("--focus", "^spread/required-apart$").start().exits(3)
		s.Expect(i.spec("spread/required-apart").Reason).To(HavePrefix("someone cordoned, tainted or deleted worker-a-1"))
	})

	t.Run("a DaemonSet that comes during the run is not evicted either", func(t *testing.T) {
		long(t)
		s := cluster.in(t)
		var set *appsv1.DaemonSet
		s.once(`^POST /api/v1/namespaces `, func() { set = s.addDaemonSet("late", workload.Tolerate(objects.Tolerating(objects.CanaryTaint))) })
		i := s.run("--canary-nodes", canaries, "--focus", "^taint/no-execute$").start().exits(3)
		s.Expect(i.spec("taint/no-execute")).To(SatisfyAll(HaveField("Verdict", reports.Skipped), HaveField("Reason", ContainSubstring("DaemonSet shop/late"))))
		s.Expect(s.api.Delete(s.ctx, set)).To(Succeed())
		s.Eventually(s.readyPods).WithArguments("late").Should(BeEmpty())
	})

	t.Run("a label that is there is not changed", func(t *testing.T) {
		long(t)
		s := cluster.in(t)
		s.editForNow(s.workers[1], func(node *corev1.Node) { node.Labels[framework.Site] = "theirs" })
		defer s.staysAsItIs()()
		i := s.run("--canary-nodes", canaries, "--focus", "^placement/node-selector$").start().exits(3)
		s.Expect(i.spec("placement/node-selector").Reason).To(ContainSubstring("worker-b-1 has that label or taint already"))
	})

	t.Run("a pod that comes to a canary stops the next fault", func(t *testing.T) {
		s := cluster.in(t)
		defer s.staysAsItIs()()
		var remove func()
		s.once(`^POST /api/v1/namespaces `, func() { remove = s.lodge(s.workers[0]) })
		i := s.run("--canary-nodes", canaries, "--focus", "^taint/no-execute$").start().exits(3)
		s.Expect(i.report().Problems).To(ConsistOf(ContainSubstring("stopped before a fault: the canary worker-a-1 holds shop/lodger")))
		s.Expect(s.readyPods("lodger")).To(HaveLen(1))
		remove()
	})

	t.Run("a bystander that loses readiness stops the run", func(t *testing.T) {
		s := cluster.in(t)
		defer s.staysAsItIs()()
		agent := on(s.readyPods("agent"), s.workers[0])
		s.once(`^PATCH /api/v1/nodes/.*NoExecute`, func() { s.makeUnready(agent) })
		report := s.run("--canary-nodes", canaries, "--focus", "^eviction/").start().exits(3).report()
		harm := fmt.Sprintf("shop/%s on worker-a-1 lost readiness", agent.Name)
		s.Expect(report.Problems).To(ConsistOf("stopped for a bystander: " + harm))
		s.Expect(report.Visit.Bystanders).To(SatisfyAll(HaveField("Harm", harm), HaveField("Pods", 2)))
		s.Expect(report.Count(reports.Inconclusive)).To(Equal(2))
	})

	t.Run("the run's own pod is no bystander", func(t *testing.T) {
		long(t)
		s := cluster.in(t)
		own := on(s.readyPods("agent"), s.workers[0])
		s.once(`^POST /api/v1/namespaces `, func() { s.makeUnready(own) })
		report := s.run("--focus", "^lifecycle/create-flow$").inPod(own).passes([]string{"lifecycle/create-flow"}).report()
		s.Expect(report.Visit.Bystanders).To(SatisfyAll(HaveField("Nodes", ConsistOf(s.workers[:2])), HaveField("Pods", 1)))
	})

	t.Run("our pods are the first to go, and canaries are kept from scale-down", func(t *testing.T) {
		s := cluster.in(t)
		s.autoscale()
		defer s.staysAsItIs()()
		var (
			pods   corev1.PodList
			canary *corev1.Node
			secret error
		)
		s.once(`^POST .*/eviction `, func() {
			canary, _ = s.node(s.workers[1]), s.api.List(s.ctx, &pods, ctrlclient.HasLabels{objects.WorkloadLabel})
			secret = s.api.Get(s.ctx, ctrlclient.ObjectKey{Namespace: pods.Items[0].Namespace, Name: "registry"}, &corev1.Secret{})
		})
		s.run("--canary-nodes", canaries, "--focus", "^drain/budget$", "--allow-pending", "--image", "mine", "--pull-secret", "shop/registry").
			passes([]string{"drain/budget"})
		s.Expect(secret).To(Succeed())
		s.Expect(canary.Annotations).To(HaveKeyWithValue("cluster-autoscaler.kubernetes.io/scale-down-disabled", "true"))
		s.Expect(pods.Items).To(HaveEach(HaveField("Spec", SatisfyAll(
			HaveField("PreemptionPolicy", HaveValue(Equal(corev1.PreemptNever))), HaveField("Priority", HaveValue(BeNumerically("<", 0))),
			HaveField("Containers", HaveEach(HaveField("Image", "mine"))), HaveField("ImagePullSecrets", ConsistOf(HaveField("Name", "registry"))),
		))))
	})
}

// makeUnready lasts a moment: the pod's simulated kubelet makes it Ready again.
func (s *site) makeUnready(pod corev1.Pod) {
	const unready = `{"status": {"conditions": [{"type": "Ready", "status": "False"}]}}`
	_ = s.api.Status().Patch(s.ctx, &pod, ctrlclient.RawPatch(types.StrategicMergePatchType, []byte(unready))) // the run shows it
}

func on(pods []corev1.Pod, node string) corev1.Pod {
	return pods[slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node })]
}
