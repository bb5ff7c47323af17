//go:build linux && openstack

package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/shakedown/shakedown/clusters/embedded"
	"github.com/shakedown/shakedown/framework/workload"
	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/openstack/standin"
)

// zunClient runs Debian's python3-zunclient, through the openstack command.
func zunClient(t *testing.T, cloudsFile string, args ...string) (string, error) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "openstack", append([]string{"--os-cloud", standin.Cloud, "capsule"}, args...)...)
	command.Env = append(os.Environ(), "OS_CLIENT_CONFIG_FILE="+cloudsFile)
	output, err := command.CombinedOutput()
	return string(output), err
}

func TestZunClientManagesCapsulesOnTheStandIn(t *testing.T) {
	i := prepare(t, "openstack-standin", "--clouds-file", "clouds.yaml").withFile("capsule.yaml", `
kind: capsule
capsuleVersion: beta
metadata: {name: demo, labels: {app: web}}
spec:
  restartPolicy: OnFailure
  initContainers: [{image: busybox, command: ["true"]}]
  containers:
    - image: nginx
      env: {COLOUR: red}
      ports: [{containerPort: 80, protocol: TCP}]
      resources: {requests: {cpu: 0.5, memory: 512}}
      volumeMounts: [{name: data, mountPath: /data}]
  volumes: [{name: data, cinder: {size: 1, autoRemove: true}}]
`).start().awaitOutput("OS_CLOUD=standin")
	client := func(args ...string) (string, error) {
		return zunClient(t, filepath.Join(i.work, "clouds.yaml"), args...)
	}

	i.Expect(client("create", "--file", filepath.Join(i.work, "capsule.yaml"))).To(MatchRegexp(`status +\| Creating`))
	i.Eventually(client).WithArguments("list").Should(MatchRegexp(`demo +\| Running +\| 127\.1\.`))
	i.Expect(client("show", "demo", "--format", "json")).To(SatisfyAll(
		ContainSubstring(`"memory": "512"`), ContainSubstring(`"app": "web"`), ContainSubstring(`"Name": "on-failure"`)))
	i.Expect(client("delete", "demo")).To(ContainSubstring("has been accepted"))
	i.Eventually(client).WithArguments("list").ShouldNot(ContainSubstring("demo"))

	refusal, err := client("show", "demo")
	i.Expect(err).To(HaveOccurred())
	i.Expect(refusal).To(ContainSubstring("demo could not be found. (HTTP 404)"))
	i.pressCtrlC().exits(0)
}

func TestZunClientListsTheCapsulesOfOurPods(t *testing.T) {
	c := startCloud(t, standin.Options{})
	cluster, err := embedded.Start(t.Context(), embedded.Options{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	defer func() { _ = cluster.Close(t.Context()) }()
	i := prepare(t, "virtual-kubelet", "--provider", "openstack", "--nodename", "zun-1", "--kubeconfig", cluster.Info().Kubeconfig).
		withEnv("OS_CLIENT_CONFIG_FILE="+c.file, "OS_CLOUD="+standin.Cloud).start()

	pods := kubernetes.NewForConfigOrDie(cluster.Info().Config).CoreV1().Pods(metav1.NamespaceDefault)
	pod, err := pods.Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: workload.New("web", workload.Virtual()).Pod}, metav1.CreateOptions{})
	i.Expect(err).NotTo(HaveOccurred())
	i.Eventually(func() (*corev1.Pod, error) {
		pod, err = pods.Get(t.Context(), "web", metav1.GetOptions{})
		return pod, err
	}).Should(Satisfy(objects.PodReady))

	i.Expect(zunClient(t, c.file, "list")).To(MatchRegexp(`default-web +\| Running +\| %s `, regexp.QuoteMeta(pod.Status.PodIP)))
	i.pressCtrlC().exits(0)
}
