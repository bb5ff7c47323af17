//go:build linux

package test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/shakedown/shakedown/clusters/embedded"
	"github.com/shakedown/shakedown/internal/controlplane/release"
	"github.com/shakedown/shakedown/internal/output"
	"github.com/shakedown/shakedown/reports"
)

// standInForGH has one release, and what each night left in a folder of $NIGHTS.
const standInForGH = `#!/bin/sh -e
: "${GH_TOKEN:?}"
test "$1" = release || : "${GH_REPO:?}"
case "$1 $2" in
"release download")
	tar --create --file - -C "$BUILT" shakedown | gzip --fast >shakedown_linux_amd64.tar.gz
	sha256sum shakedown_linux_amd64.tar.gz >checksums.txt ;;
"run list") ls -r "$NIGHTS" ;;
"run download") cp -r "$NIGHTS/$3/$5" "$7" ;;
*) exit 2 ;;
esac
`

type workflow struct {
	Env  map[string]string
	Jobs map[string]struct{ Steps []workflowStep }
}

type workflowStep struct {
	Name, If, Run, Uses string
	Folder              string `json:"working-directory"`
	Env                 map[string]string
	With                struct{ Name, Path string }
}

// A keptRunner simulates docs/nightly.yaml as GitHub would, in one workspace for all nights.
type keptRunner struct {
	*WithT
	t                        *testing.T
	workspace, tools, nights string
}

// A night is how the job ended.
type night struct {
	FailedSteps  []string
	Log, Summary string
}

func (r keptRunner) simulate(number int, secret string) (ended night) {
	var nightly workflow
	r.Expect(yaml.Unmarshal([]byte(readFile(r, "../docs/nightly.yaml")), &nightly)).To(Succeed())
	temp, kept := r.t.TempDir(), filepath.Join(r.nights, strconv.Itoa(number))
	summary, addedPath := filepath.Join(temp, "summary"), filepath.Join(temp, "path")
	r.Expect(errors.Join(os.WriteFile(summary, nil, 0o644), os.WriteFile(addedPath, nil, 0o644))).To(Succeed())
	expressions := strings.NewReplacer("${{ secrets.SNAPSHOT_KUBECONFIG }}", secret, "${{ runner.temp }}", temp)
	for _, step := range nightly.Jobs["rehearse"].Steps {
		if !r.takes(step.If, len(ended.FailedSteps) > 0) {
			continue
		}
		if strings.HasPrefix(step.Uses, "actions/upload-artifact@") {
			step.Run = fmt.Sprintf("mkdir %q; test ! -e %q || cp -r %[2]q %[1]q/%[3]q", kept, step.With.Path, step.With.Name)
		}
		path := append(strings.Fields(readFile(r, addedPath)), r.tools, os.Getenv("PATH"))
		command := exec.CommandContext(r.t.Context(), "bash", "-ec", step.Run)
		command.Dir = cmp.Or(expressions.Replace(step.Folder), r.workspace)
		command.Env = append(os.Environ(), "PATH="+strings.Join(path, ":"), "BUILT="+filepath.Dir(program), "NIGHTS="+r.nights,
			"RUNNER_TEMP="+temp, "GITHUB_STEP_SUMMARY="+summary, "GITHUB_PATH="+addedPath)
		// A minor release would have the mirror asked for its newest patch.
		for _, variables := range []map[string]string{nightly.Env, step.Env, {"UPGRADE_TO": release.Default}} {
			for name, value := range variables {
				command.Env = append(command.Env, name+"="+expressions.Replace(value))
			}
		}
		log, err := command.CombinedOutput()
		if ended.Log += string(log); err != nil {
			ended.FailedSteps = append(ended.FailedSteps, step.Name)
		}
	}
	r.Expect(filepath.Join(temp, "kubeconfig")).NotTo(BeAnExistingFile())
	ended.Summary = readFile(r, summary)
	return ended
}

// cancel keeps what a night leaves that is cancelled while its twin is built.
func (r keptRunner) cancel(number int) {
	folder, err := output.Open(filepath.Join(r.nights, strconv.Itoa(number), "reports", "today"), func(string) {})
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(errors.Join(folder.SaveUnfinished(reports.Report{
		Verdict: reports.Inconclusive, Rehearsal: &reports.Rehearsal{Drill: "upgrade"},
	}), folder.Close())).To(Succeed())
}

// takes knows the conditions that the workflow has: that a step follows a failure too, and that a file exists.
func (r keptRunner) takes(condition string, failed bool) bool {
	if failed && !strings.Contains(condition, "always()") && !strings.Contains(condition, "!cancelled()") {
		return false
	}
	if file := regexp.MustCompile(`hashFiles\('(.*)'\) != ''`).FindStringSubmatch(condition); file != nil {
		_, err := os.Stat(filepath.Join(r.workspace, file[1]))
		return err == nil
	}
	return true
}

func TestTheUsersNightlyComparesWithTheLastReport(t *testing.T) {
	long(t)
	r := keptRunner{NewWithT(t), t, t.TempDir(), t.TempDir(), t.TempDir()}
	r.Expect(os.WriteFile(filepath.Join(r.tools, "gh"), []byte(standInForGH), 0o755)).To(Succeed())
	cluster, err := embedded.Start(t.Context(), embedded.Options{})
	r.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = cluster.Close(context.Background()) })
	r.Expect(cluster.Lend(t.Context())).Error().NotTo(HaveOccurred())
	secret := readFile(r, cluster.Info().Kubeconfig)

	r.Expect(r.simulate(1, secret)).To(SatisfyAll(
		HaveField("FailedSteps", BeEmpty()), HaveField("Log", ContainSubstring("::warning::There is no earlier report")),
		HaveField("Summary", MatchRegexp(`^# .*\bGO\b`))))
	r.Expect(r.simulate(2, "")).To(SatisfyAll(HaveField("FailedSteps", ConsistOf("Take a snapshot")), HaveField("Summary", BeEmpty())),
		"want nothing of the first night shown again")
	r.cancel(3)

	api, err := ctrlclient.New(cluster.Info().Config, ctrlclient.Options{})
	r.Expect(err).NotTo(HaveOccurred())
	name, template := theirs("web")
	selector := metav1.SetAsLabelSelector(template.Labels)
	deployment := &appsv1.Deployment{ObjectMeta: name, Spec: appsv1.DeploymentSpec{Selector: selector, Template: template}}
	r.Expect(errors.Join(
		api.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: shop}}),
		api.Create(t.Context(), &policyv1.PodDisruptionBudget{
			ObjectMeta: name, Spec: policyv1.PodDisruptionBudgetSpec{Selector: selector, MinAvailable: new(intstr.FromInt32(1))},
		}),
		api.Create(t.Context(), deployment),
	)).To(Succeed())
	r.Eventually(func() (int32, error) {
		err := api.Get(t.Context(), ctrlclient.ObjectKeyFromObject(deployment), deployment)
		return deployment.Status.ReadyReplicas, err
	}, patience).Should(BeEquivalentTo(1))
	r.Expect(r.simulate(4, secret)).To(SatisfyAll(
		HaveField("FailedSteps", ConsistOf("Rehearse", "Compare with the night before")),
		HaveField("Summary", MatchRegexp(`(?s)NO-GO.*\n# shakedown: FAIL.*a new blocker`))))
}
