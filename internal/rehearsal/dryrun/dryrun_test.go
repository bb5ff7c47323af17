package dryrun_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/tools/clientcmd"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/internal/controlplane"
	"github.com/shakedown/shakedown/internal/controlplane/binaries"
	"github.com/shakedown/shakedown/internal/controlplane/local"
	"github.com/shakedown/shakedown/internal/rehearsal/dryrun"
	"github.com/shakedown/shakedown/internal/testsupport/tier"
	"github.com/shakedown/shakedown/reports"
)

func TestARealAPIServerAnswers(t *testing.T) {
	tier.Integration(t)
	g, ctx := NewWithT(t), t.Context()
	plane := startAPIServer(t)
	create(t, plane, "../../../docs/dry-run-role.yaml")
	create(t, plane, "testdata/cluster.yaml")
	quotas := plane.Client.CoreV1().ResourceQuotas("full")
	quota, err := quotas.Get(ctx, "pods", metav1.GetOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	quota.Status = corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: corev1.ResourceList{"pods": resource.MustParse("1")}}
	g.Expect(quotas.UpdateStatus(ctx, quota, metav1.UpdateOptions{})).Error().NotTo(HaveOccurred())

	owner := metav1.OwnerReference{APIVersion: "apps/v1", Kind: "DaemonSet", Name: "agent", Controller: new(true)}
	agent := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", OwnerReferences: []metav1.OwnerReference{owner}},
		Spec:       corev1.PodSpec{NodeName: "worker-1"},
	}
	askAs := func(user string) ([]reports.DryRun, error) {
		return dryrun.Ask(ctx, kubeconfigOf(t, plane, user), "", []*corev1.Pod{agent})
	}
	inShop := []OmegaMatcher{
		result("ReplicaSet/shop/floating", true, "denied request: web:latest is not pinned"),
		result("ReplicaSet/shop/no-account", true, `serviceaccount "gone" not found`),
		result("StatefulSet/shop/queue", true, "queue:latest is not pinned"),
		result("DaemonSet/shop/logs", true, "logs:latest is not pinned"),
	}

	// The API server takes a moment to enforce a new policy.
	g.Eventually(askAs, "30s").WithArguments("documented").Should(ConsistOf(append(inShop,
		result("ReplicaSet/full/floating", true, "web:latest is not pinned"),
		result("ReplicaSet/hooked/web", false, `failed calling webhook "down.shakedown.test"`),
	)))
	results, err := askAs("shop-only")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(results).To(ConsistOf(append(inShop,
		result("ReplicaSet/full/pinned", false, `cannot create resource "pods"`),
		result("ReplicaSet/full/floating", false, `cannot create resource "pods"`),
		result("ReplicaSet/hooked/web", false, `cannot create resource "pods"`),
	)))
	g.Expect(fmt.Sprint(results)).NotTo(ContainSubstring("hunter2"))
	for user, lacks := range map[string]string{"reader": `cannot create resource "pods"`, "stranger": "cannot list resource"} {
		g.Expect(askAs(user)).Error().To(MatchError(And(ContainSubstring(lacks), ContainSubstring("docs/dry-run-role.yaml"))))
	}
	g.Expect(plane.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{})).To(HaveField("Items", ConsistOf(HaveField("Name", "db-0"))))
}

func result(controller string, refused bool, message string) OmegaMatcher {
	return And(HaveField("Controller", controller), HaveField("Refused", refused), HaveField("Message", ContainSubstring(message)))
}

func startAPIServer(t *testing.T) *local.Plane {
	t.Helper()
	g := NewWithT(t)
	programs, err := binaries.ControlPlane(t.Context(), "", "", func(string) {})
	g.Expect(err).NotTo(HaveOccurred())
	settings, err := controlplane.Configure(programs.Release, controlplane.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	plane, err := local.Start(t.Context(), programs, settings, "")
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(plane.Close()).To(Succeed()) })
	return plane
}

func create(t *testing.T, plane *local.Plane, path string) {
	t.Helper()
	g := NewWithT(t)
	client, err := ctrlclient.New(plane.Config, ctrlclient.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	file, err := os.Open(path)
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = file.Close() }()
	decoder := yaml.NewYAMLToJSONDecoder(file)
	for {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(object)
		if errors.Is(err, io.EOF) {
			return
		}
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(client.Create(t.Context(), object)).To(Succeed())
	}
}

// kubeconfigOf returns a file whose requests have only the user's permissions.
func kubeconfigOf(t *testing.T, plane *local.Plane, user string) string {
	t.Helper()
	g := NewWithT(t)
	config, err := clientcmd.LoadFromFile(plane.Kubeconfig())
	g.Expect(err).NotTo(HaveOccurred())
	for _, credentials := range config.AuthInfos {
		credentials.Impersonate = user
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	g.Expect(clientcmd.WriteToFile(*config, path)).To(Succeed())
	return path
}
