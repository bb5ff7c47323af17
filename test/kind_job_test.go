//go:build linux && kind

package test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/output"
	"github.com/shakedown/shakedown/reports"
)

var theJob = metav1.ObjectMeta{Namespace: "shakedown", Name: "shakedown"}

func TestKindJob(t *testing.T) {
	const verdict = "The verdict and the report"
	cluster := kindSite(t, t.TempDir())
	// The Job needs a node once the first two are canaries.
	cluster.edit(cluster.workers[3], func(node *corev1.Node) { node.Spec.Unschedulable = false })
	setUp := cluster.openShell()
	setUp.do(`podman build --quiet --file docs/Containerfile --tag "$IMAGE" bin
		podman save --quiet --output image.tar "$IMAGE"
		podman rmi "$IMAGE"
		for node; do podman exec --interactive "$node" ctr --namespace k8s.io images import - <image.tar; done`,
		cluster.workers[0], cluster.workers[1], cluster.workers[3])
	setUp.follow("Set up")

	t.Run("completes after a pass", func(t *testing.T) {
		sh := cluster.in(t).openShell()
		defer sh.staysAsItIs()()
		defer sh.removeJob()
		sh.follow("Run")
		sh.Expect(sh.follow(verdict)).To(HaveSuffix("\n0\n"))
		sh.endsOnce(batchv1.JobComplete, 0)
		report := sh.report()
		sh.Expect(report.Verdict).To(Equal(reports.Pass))
		sh.Expect(report.Count(reports.Pass)).To(Equal(len(slices.Concat(anywhere, onHostPorts, onKubelets, onKubeletsAndHostPorts))))
		sh.Expect(report.Visit).To(SatisfyAll(HaveField("Context", "in-cluster"), HaveField("CleanedUp", true)))
	})
	t.Run("as a plugin, hands over a pass", func(t *testing.T) { testPlugin(cluster.in(t).openShell()) })
	t.Run("fails with a spec", func(t *testing.T) {
		sh, broken := cluster.in(t).openShell(), cluster.workers[2]
		defer sh.removePodRoutes(broken)()
		defer sh.staysAsItIs()()
		defer sh.removeJob()
		sh.create(sh.job("--focus=node/sweep"))
		sh.Expect(sh.follow(verdict)).To(HaveSuffix("\n1\n"))
		sh.endsOnce(batchv1.JobFailed, 1)
		sh.Expect(sh.report().Specs).To(ConsistOf(HaveField("Reason", ContainSubstring("got faults on "+broken))))
	})

	cluster.offer(cluster.workers[:2]...)
	setUp.follow("Flags")
	t.Run("fails on a canary", func(t *testing.T) {
		sh := cluster.in(t).openShell()
		defer sh.staysAsItIs()()
		defer sh.removeJob()
		job := sh.job("--canary-nodes", canaries, "--focus=^taint/no-execute$")
		job.Spec.Template.Spec.NodeName = sh.workers[0]
		sh.create(job)
		sh.Expect(sh.follow(verdict)).To(MatchRegexp("shakedown itself runs on the canary %s: .*\n2\n$", sh.workers[0]))
		sh.endsOnce(batchv1.JobFailed, 2)
	})
	t.Run("fails and cleans up when its pod is deleted", func(t *testing.T) {
		sh := cluster.in(t).openShell()
		defer sh.staysAsItIs()()
		defer sh.removeJob()
		job := sh.job("--canary-nodes", canaries, "--focus=^(eviction|taint)/")
		job.Spec.Template.Finalizers = []string{"example.com/read-the-exit-code"}
		sh.create(job)
		sh.Eventually(sh.jobPods).Should(HaveLen(1))
		pod := sh.jobPods()[0]
		defer func() {
			sh.Expect(sh.api.Patch(sh.ctx, &pod, ctrlclient.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`)))).To(Succeed())
		}()
		sh.Eventually(func() []corev1.Taint {
			return slices.Concat(sh.node(sh.workers[0]).Spec.Taints, sh.node(sh.workers[1]).Spec.Taints)
		}).Should(ContainElement(SatisfyAll(HaveField("Key", HavePrefix(objects.Prefix)), HaveField("Effect", corev1.TaintEffectNoExecute))))
		sh.Expect(sh.jobPods()).To(ConsistOf(HaveField("Spec.NodeName", sh.workers[3])))
		sh.Expect(sh.api.Delete(sh.ctx, &pod)).To(Succeed())
		sh.endsOnce(batchv1.JobFailed, 130)
	})
}

// testPlugin makes the pod that Sonobuoy would, but under the Job's account, and with a worker that sends the results to its log.
func testPlugin(sh shell) {
	defer sh.staysAsItIs()()
	definition := documented[plugin](sh, "sonobuoy.yaml", 0)
	shared := corev1.VolumeMount{Name: "results", MountPath: "/tmp/sonobuoy/results"}
	ours := definition.Container
	ours.Args = append(ours.Args, "--focus=lifecycle/create-flow")
	ours.Env = append(ours.Env, corev1.EnvVar{Name: "SONOBUOY_RESULTS_DIR", Value: shared.MountPath})
	worker := corev1.Container{
		Name: "worker", Image: objects.Image, WorkingDir: shared.MountPath, VolumeMounts: []corev1.VolumeMount{shared},
		SecurityContext: ours.SecurityContext.DeepCopy(),
		Command:         []string{"sh", "-c", `until test -e done; do sleep 1; done; base64 "$(cat done)"`},
	}
	worker.SecurityContext.RunAsUser, worker.SecurityContext.RunAsGroup = new(int64(1000)), new(int64(1000))
	pod := &corev1.Pod{ObjectMeta: theJob, Spec: definition.Pod}
	pod.Spec.ServiceAccountName = theJob.Name
	pod.Spec.Containers = append(pod.Spec.Containers, ours, worker)
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: shared.Name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	sh.create(pod)
	defer sh.do("kubectl logs -n shakedown shakedown >&2 || true; kubectl delete -n shakedown pod/shakedown")

	sh.Eventually(sh.jobPods).Should(ConsistOf(HaveField("Status.Phase", BeElementOf(corev1.PodSucceeded, corev1.PodFailed))))
	sh.do("kubectl logs -n shakedown shakedown -c worker | base64 -d | tar -xz")
	sh.Expect(os.ReadFile(filepath.Join(sh.folder, definition.Config.ResultFiles[0]))).To(ContainSubstring(`tests="1" failures="0" errors="0" skipped="0"`))
	sh.Expect(output.Saved(sh.folder).Report()).To(HaveField("Verdict", reports.Pass))
}

func (sh shell) job(flags ...string) *batchv1.Job {
	job := documented[batchv1.Job](sh, "job.yaml", 0)
	container := &job.Spec.Template.Spec.Containers[0]
	container.Args = append(container.Args, flags...)
	return &job
}

func (sh shell) removeJob() {
	if sh.t.Failed() {
		sh.do("kubectl logs -n shakedown job/shakedown >&2 || true")
	}
	sh.follow("Stop, or run again")
}

// endsOnce waits for the Job's end, and checks that it had just one pod.
func (sh shell) endsOnce(want batchv1.JobConditionType, exitCode int32) {
	sh.t.Helper()
	job := &batchv1.Job{ObjectMeta: theJob}
	sh.Eventually(func() ([]batchv1.JobCondition, error) {
		err := sh.api.Get(sh.ctx, ctrlclient.ObjectKeyFromObject(job), job)
		return job.Status.Conditions, err
	}).Should(ContainElement(HaveField("Type", BeElementOf(batchv1.JobComplete, batchv1.JobFailed))))
	sh.Expect(job.Status.Conditions).To(ContainElement(HaveField("Type", want)))
	sh.Expect(job.Status.Succeeded + job.Status.Failed).To(BeEquivalentTo(1))
	sh.Eventually(sh.jobPods).Should(ConsistOf(HaveField("Status.Phase", BeElementOf(corev1.PodSucceeded, corev1.PodFailed))))
	sh.Expect(sh.jobPods()[0].Status.ContainerStatuses).To(ConsistOf(HaveField("State.Terminated.ExitCode", exitCode)))
}

func (sh shell) jobPods() []corev1.Pod {
	var pods corev1.PodList
	sh.Expect(sh.api.List(sh.ctx, &pods, ctrlclient.InNamespace(theJob.Namespace))).To(Succeed())
	return pods.Items
}

// report reads the one that the manual's commands have fetched.
func (sh shell) report() reports.Report {
	sh.t.Helper()
	report, err := output.Saved(filepath.Join(sh.folder, "report")).Report()
	sh.Expect(err).NotTo(HaveOccurred())
	return report
}
