//go:build linux

package test

import (
	"os"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"
)

const ownImage = "localhost/shakedown:test"

// A plugin has those fields of Sonobuoy's manifest that we use.
type plugin struct {
	Config struct {
		Driver       string   `json:"driver"`
		Name         string   `json:"plugin-name"`
		Description  string   `json:"description"`
		ResultFormat string   `json:"result-format"`
		ResultFiles  []string `json:"result-files"`
	} `json:"sonobuoy-config"`
	Pod       corev1.PodSpec   `json:"podSpec"`
	Container corev1.Container `json:"spec"`
}

// documented decodes one document of a manifest in docs, with our image in it.
func documented[T plugin | batchv1.Job | corev1.Namespace | corev1.ServiceAccount | rbacv1.ClusterRoleBinding](g Gomega, file string, document int) (object T) {
	documents := strings.Split(strings.ReplaceAll(readFile(g, "../docs/"+file), "IMAGE", ownImage), "\n---\n")
	g.Expect(yaml.UnmarshalStrict([]byte(documents[document]), &object)).To(Succeed())
	return object
}

// outsideAPod is the container's command, with no cluster to reach.
func outsideAPod(t *testing.T, container corev1.Container, flags ...string) *invocation {
	t.Helper()
	i := prepare(t, slices.Concat(container.Args, flags, []string{"--out=artifacts"})...).withEnv("KUBERNETES_SERVICE_HOST=", "KUBECONFIG="+os.DevNull)
	for _, variable := range container.Env {
		i.withEnv(variable.Name + "=" + variable.Value)
	}
	return i
}

func TestManifestsRunOnceAndKeepOffTheCanaries(t *testing.T) {
	g := NewWithT(t)
	job, definition := documented[batchv1.Job](g, "job.yaml", 0), documented[plugin](g, "sonobuoy.yaml", 0)
	g.Expect(job.Spec.BackoffLimit).To(HaveValue(BeZero()))
	definition.Pod.Containers = append(definition.Pod.Containers, definition.Container)
	for name, pod := range map[string]corev1.PodSpec{"job": job.Spec.Template.Spec, "plugin": definition.Pod} {
		t.Run(name, func(t *testing.T) {
			i := outsideAPod(t, pod.Containers[0])
			i.Expect(pod).To(SatisfyAll(
				HaveField("RestartPolicy", corev1.RestartPolicyNever),
				HaveField("Tolerations", BeEmpty()),
				HaveField("TerminationGracePeriodSeconds", HaveValue(BeNumerically(">", 5*60))),
				HaveField("Containers", ConsistOf(HaveField("Image", ownImage))),
			))
			i.isRefused("--context in-cluster is for a pod")
		})
	}
}

func TestManifestsBindTheJobsAccountToThePlainRole(t *testing.T) {
	g := NewWithT(t)
	job := documented[batchv1.Job](g, "job.yaml", 0)
	namespace, account := job.Namespace, job.Spec.Template.Spec.ServiceAccountName
	g.Expect(documented[corev1.Namespace](g, "job-account.yaml", 0)).To(SatisfyAll(
		HaveField("Name", namespace), HaveField("Labels", HaveKeyWithValue("pod-security.kubernetes.io/enforce", "restricted"))))
	g.Expect(documented[corev1.ServiceAccount](g, "job-account.yaml", 1)).To(SatisfyAll(HaveField("Namespace", namespace), HaveField("Name", account)))
	g.Expect(documented[rbacv1.ClusterRoleBinding](g, "job-account.yaml", 2)).To(SatisfyAll(
		HaveField("RoleRef.Name", "shakedown"),
		HaveField("Subjects", ConsistOf(rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: account})),
	))
}
