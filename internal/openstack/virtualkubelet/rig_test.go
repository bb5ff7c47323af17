package virtualkubelet

import (
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/shakedown/shakedown/clusters"
	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/openstack/project"
	"github.com/shakedown/shakedown/internal/openstack/standin"
	"github.com/shakedown/shakedown/internal/openstack/zun"
)

// A rig is a real control plane, the stand-in, and one instance between them.
type rig struct {
	*WithT
	*project.Project
	t       *testing.T
	server  *standin.Server
	options Options
	client  kubernetes.Interface
	pods    corev1client.PodInterface
	cluster string
}

const period = 100 * time.Millisecond

func newRig(t *testing.T, cluster clusters.Cluster, kubeconfig, node string, cloud standin.Options) *rig {
	t.Helper()
	r := &rig{WithT: NewWithT(t), t: t, client: kubernetes.NewForConfigOrDie(cluster.Info().Config)}
	r.SetDefaultEventuallyTimeout(time.Minute)
	r.pods = r.client.CoreV1().Pods(metav1.NamespaceDefault)
	var err error
	r.server, err = standin.Start(t.Context(), cloud)
	r.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = r.server.Close() })
	r.Project, err = project.Open(t.Context(), r.server.Credentials(standin.Admin), 0)
	r.Expect(err).NotTo(HaveOccurred())
	r.cluster, err = objects.ClusterID(t.Context(), r.client)
	r.Expect(err).NotTo(HaveOccurred())

	file := filepath.Join(t.TempDir(), "clouds.yaml")
	r.Expect(r.server.WriteClouds(file)).To(Succeed())
	t.Setenv("OS_CLIENT_CONFIG_FILE", file)
	flags := pflag.NewFlagSet("test", pflag.ContinueOnError)
	r.options.AddFlags(flags)
	r.Expect(flags.Parse([]string{
		"--nodename", node, "--openstack", standin.Cloud, "--kubeconfig", kubeconfig, "--sync-period", period.String(), "--lease-duration", "4s",
		"--zone", "nova-2", "--label", "tier=batch", "--taint", "batch:NoSchedule", "--capacity", "pods=500",
	})).To(Succeed())
	return r
}

func (r *rig) serve() *rig {
	instance, err := Connect(r.t.Context(), r.options)
	r.Expect(err).NotTo(HaveOccurred())
	var running sync.WaitGroup
	running.Go(func() { _ = instance.Run(r.t.Context(), slog.New(slog.NewTextHandler(r.t.Output(), nil))) })
	r.t.Cleanup(running.Wait)
	return r
}

// create takes the pod's spec in YAML.
func (r *rig) create(name, spec string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}}
	r.Expect(yaml.UnmarshalStrict([]byte(spec), &pod.Spec)).To(Succeed())
	pod.Spec.NodeName = r.options.Node
	pod, err := r.pods.Create(r.t.Context(), pod, metav1.CreateOptions{})
	r.Expect(err).NotTo(HaveOccurred())
	return pod
}

func (r *rig) pod(name string) func() (*corev1.Pod, error) {
	return func() (*corev1.Pod, error) { return r.pods.Get(r.t.Context(), name, metav1.GetOptions{}) }
}

func (r *rig) capsules() ([]zun.Capsule, error) { return r.Zun.List(r.t.Context(), r.cluster) }

func (r *rig) event(pod, reason string) func() (string, error) {
	return func() (string, error) {
		events, err := r.client.CoreV1().Events(metav1.NamespaceDefault).List(r.t.Context(),
			metav1.ListOptions{FieldSelector: "involvedObject.name=" + pod + ",reason=" + reason})
		if err != nil || len(events.Items) == 0 {
			return "", err
		}
		return events.Items[len(events.Items)-1].Message, nil
	}
}

// withDocumentedRole returns a kubeconfig for a user who has that role and no other.
func withDocumentedRole(t *testing.T, cluster clusters.Cluster) string {
	t.Helper()
	const user = "virtual-kubelet"
	g, rbac := NewWithT(t), kubernetes.NewForConfigOrDie(cluster.Info().Config).RbacV1()
	text, err := os.ReadFile("../../../docs/virtual-kubelet-role.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	var role rbacv1.ClusterRole
	g.Expect(yaml.UnmarshalStrict(text, &role)).To(Succeed())
	g.Expect(rbac.ClusterRoles().Create(t.Context(), &role, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	g.Expect(rbac.ClusterRoleBindings().Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: user},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	}, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())

	config := rest.CopyConfig(cluster.Info().Config)
	config.Impersonate.UserName = user
	g.Eventually(objects.ClusterID, time.Minute).WithArguments(t.Context(), kubernetes.NewForConfigOrDie(config)).ShouldNot(BeEmpty())

	file, err := clientcmd.LoadFromFile(cluster.Info().Kubeconfig)
	g.Expect(err).NotTo(HaveOccurred())
	for _, credentials := range file.AuthInfos {
		credentials.Impersonate = user
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	g.Expect(clientcmd.WriteToFile(*file, path)).To(Succeed())
	return path
}
