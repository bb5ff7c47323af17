//go:build linux && kind

package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/shakedown/shakedown/internal/objects"
	"github.com/shakedown/shakedown/internal/output"
	"github.com/shakedown/shakedown/reports"
)

const (
	publishedImage = "ghcr.io/shakedown/shakedown:latest"
	localImage     = "localhost/shakedown:test"
	sonobuoyImage  = "localhost/sonobuoy:test"
)

func TestKindJob(t *testing.T) {
	cluster := kindSite(t, t.TempDir())
	cluster.edit(cluster.workers[3], func(node *corev1.Node) { node.Spec.Unschedulable = false })
	cluster.shell(`ENGINE=podman ../../hack/image/build "$1" "$2"`, program, localImage)
	cluster.load(localImage)
	cluster.shell("kubectl apply -f - <../../docs/job-account.yaml")

	t.Run("passes, and leaves its report in a log", func(t *testing.T) {
		s := cluster.in(t)
		defer s.staysAsItIs()()
		job := s.documentedJob()
		defer s.launch(job)()
		s.Expect(s.awaitEnd(job)).To(Equal(batchv1.JobComplete))
		report := s.jobReport()
		s.Expect(report.Verdict).To(Equal(reports.Pass))
		s.Expect(report.Count(reports.Pass)).To(Equal(len(slices.Concat(anywhere, onHostPorts, onKubelets, onKubeletsAndHostPorts))))
		s.Expect(report.Visit).To(SatisfyAll(HaveField("Context", "in-cluster"), HaveField("CleanedUp", true)))
	})
	t.Run("is a Sonobuoy plugin", func(t *testing.T) { testSonobuoyPlugin(t, cluster) })

	cluster.offer(cluster.workers[:2]...)
	cluster.shell("kubectl create clusterrolebinding shakedown-job-canaries --clusterrole shakedown-canaries --serviceaccount shakedown:shakedown")
	t.Run("refuses a canary that it is on, and is not tried again", func(t *testing.T) {
		s := cluster.in(t)
		defer s.staysAsItIs()()
		job := s.documentedJob("--canary-nodes", canaries, "--focus", "^taint/no-execute$")
		job.Spec.Template.Spec.NodeName = s.workers[0]
		defer s.launch(job)()
		s.Expect(s.awaitEnd(job)).To(Equal(batchv1.JobFailed))
		s.Expect(s.podsOf(job)).To(ConsistOf(endedWith(2)))
		s.Expect(s.shell("kubectl logs -n shakedown job/shakedown")).To(ContainSubstring("shakedown itself runs on the canary " + s.workers[0]))
	})
	t.Run("keeps off the canaries, and cleans up when it is deleted", func(t *testing.T) {
		s := cluster.in(t)
		defer s.staysAsItIs()()
		job := s.documentedJob("--canary-nodes", canaries, "--focus", "^(eviction|taint)/")
		job.Spec.Template.Finalizers = []string{"example.com/read-the-exit-code"}
		defer s.launch(job)()
		s.Eventually(func() []corev1.Taint {
			return slices.Concat(s.node(s.workers[0]).Spec.Taints, s.node(s.workers[1]).Spec.Taints)
		}).Should(ContainElement(SatisfyAll(HaveField("Key", HavePrefix(objects.Prefix)), HaveField("Effect", corev1.TaintEffectNoExecute))))
		s.shell("kubectl delete -f - <../../docs/job.yaml")

		s.Eventually(s.podsOf).WithArguments(job).Should(ConsistOf(HaveField("Status.Phase", corev1.PodFailed)))
		pod := s.podsOf(job)[0]
		s.Expect(s.api.Patch(s.ctx, pod.DeepCopy(), ctrlclient.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`)))).To(Succeed())
		s.Expect(pod).To(SatisfyAll(endedWith(130), HaveField("Spec.NodeName", s.workers[3])))
	})
}

// testSonobuoyPlugin makes Sonobuoy's image of its command, which is a static binary too.
func testSonobuoyPlugin(t *testing.T, cluster *site) {
	t.Helper()
	command, err := exec.LookPath("sonobuoy")
	if err != nil {
		t.Skip("sonobuoy is not on PATH")
	}
	cluster.in(t).shell(`cd "$1" && cp "$2" sonobuoy && printf 'FROM scratch\nCOPY sonobuoy /\n' >Containerfile && podman build --tag "$3" .`, t.TempDir(), command, sonobuoyImage)
	cluster.in(t).load(sonobuoyImage)
	for focus, want := range map[string]string{
		"lifecycle/create-flow": `(?s)Status: passed\nTotal: 1\n.*\nreport.json\n`,
		"no-such-spec":          `(?s)Status: failed\nTotal: 1\n.*refused: no spec matches`,
	} {
		t.Run(focus, func(t *testing.T) {
			s, folder := cluster.in(t), t.TempDir()
			defer s.staysAsItIs()()
			definition, err := os.ReadFile("../../docs/sonobuoy.yaml")
			s.Expect(err).NotTo(HaveOccurred())
			edited := strings.NewReplacer(publishedImage, localImage, "--yes,", "--yes, --focus="+focus+",").Replace(string(definition))
			s.Expect(os.WriteFile(filepath.Join(folder, "plugin.yaml"), []byte(edited), 0o644)).To(Succeed())
			defer s.shell("sonobuoy delete --wait")
			s.shell(`sonobuoy run --plugin "$1/plugin.yaml" --sonobuoy-image "$2" --wait=5`, folder, sonobuoyImage)
			s.Expect(s.shell(`cd "$1"
				results=$(sonobuoy retrieve)
				sonobuoy results "$results" --plugin shakedown
				sonobuoy results "$results" --plugin shakedown --mode detailed
				tar -xzf "$results"
				ls plugins/shakedown/results/global`, folder)).To(MatchRegexp(want))
		})
	}
}

// shell returns the standard output of a script, in which kubectl reaches the cluster.
func (s *site) shell(script string, args ...string) string {
	s.t.Helper()
	const kubectl = `kubectl() { podman exec --interactive "$CONTROL_PLANE" kubectl --kubeconfig /etc/kubernetes/admin.conf "$@"; }; `
	command := exec.CommandContext(context.WithoutCancel(s.ctx), "bash", append([]string{"-eo", "pipefail", "-c", kubectl + script, "bash"}, args...)...)
	command.Env = append(os.Environ(), "KUBECONFIG="+s.kubeconfig, "CONTROL_PLANE="+strings.TrimSuffix(s.workers[0], "worker")+"control-plane")
	command.Stderr = s.t.Output()
	text, err := command.Output()
	s.Expect(err).NotTo(HaveOccurred(), "%s\n%s", script, text)
	return string(text)
}

// load moves an image from Podman to the workers that are open to pods.
func (s *site) load(image string) {
	s.t.Helper()
	s.shell(`image=$1 archive=$2/image.tar; shift 2
		podman save --quiet --output "$archive" "$image"
		podman rmi "$image"
		for node; do podman exec --interactive "$node" ctr --namespace k8s.io images import - <"$archive"; done`,
		image, s.t.TempDir(), s.workers[0], s.workers[1], s.workers[3])
}

func (s *site) documentedJob(flags ...string) *batchv1.Job {
	text, err := os.ReadFile("../../docs/job.yaml")
	s.Expect(err).NotTo(HaveOccurred())
	var job batchv1.Job
	s.Expect(yaml.UnmarshalStrict(text, &job)).To(Succeed())
	container := &job.Spec.Template.Spec.Containers[0]
	s.Expect(container.Image).To(Equal(publishedImage))
	container.Image, container.Args = localImage, append(container.Args, flags...)
	return &job
}

// launch returns what shows the Job's log, and removes the Job if it is still there.
func (s *site) launch(job *batchv1.Job) (remove func()) {
	s.create(job)
	return func() {
		s.shell(`kubectl logs -n shakedown job/shakedown >&2 || true
			kubectl delete --ignore-not-found --cascade=foreground -f - <../../docs/job.yaml`)
	}
}

func (s *site) awaitEnd(job *batchv1.Job) (end batchv1.JobConditionType) {
	s.t.Helper()
	s.Eventually(func() batchv1.JobConditionType {
		s.Expect(s.api.Get(s.ctx, ctrlclient.ObjectKeyFromObject(job), job)).To(Succeed())
		for _, condition := range job.Status.Conditions {
			end = condition.Type
		}
		return end
	}).WithTimeout(4 * patience).Should(BeElementOf(batchv1.JobComplete, batchv1.JobFailed))
	return end
}

func (s *site) podsOf(job *batchv1.Job) []corev1.Pod {
	var pods corev1.PodList
	s.Expect(s.api.List(s.ctx, &pods, ctrlclient.InNamespace(job.Namespace), ctrlclient.MatchingLabels(job.Spec.Selector.MatchLabels))).To(Succeed())
	return pods.Items
}

func endedWith(code int32) OmegaMatcher {
	return HaveField("Status.ContainerStatuses", ConsistOf(HaveField("State.Terminated.ExitCode", code)))
}

// jobReport gets the files as docs/in-cluster.md says.
func (s *site) jobReport() reports.Report {
	s.t.Helper()
	folder := s.t.TempDir()
	s.shell(`kubectl logs -n shakedown job/shakedown -c report | base64 -d | tar -xzC "$1"; du -sk "$1" >&2; kubectl logs -n shakedown job/shakedown -c report | wc -c >&2`, folder)
	report, err := output.Saved(folder).Report()
	s.Expect(err).NotTo(HaveOccurred())
	return report
}
