package framework

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/exec"

	"github.com/shakedown/shakedown/framework/workload"
)

// Expose puts a Service of the same name in front of the workload, on workload.Port.
func (w *Workload) Expose(ctx context.Context) *corev1.Service {
	ginkgo.GinkgoHelper()
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: w.Name()},
		Spec:       corev1.ServiceSpec{Selector: w.Labels(), Ports: []corev1.ServicePort{{Port: workload.Port}}},
	}
	w.f.Create(ctx, service)
	return service
}

// Exec runs a command in a pod, and returns its standard output. The error is the command's own
// failure, with its standard error; failing to reach the pod makes the spec inconclusive.
// It needs clusters.Kubelet.
func (f *Fixture) Exec(ctx context.Context, pod corev1.Pod, command ...string) (string, error) {
	ginkgo.GinkgoHelper()
	stdout, stderr, err := f.exec(ctx, pod, command...)
	if exit, ran := errors.AsType[exec.ExitError](err); ran {
		return "", fmt.Errorf("exit status %d: %s", exit.ExitStatus(), stderr)
	}
	f.Must(err, "run a command in "+pod.Name+" on "+pod.Spec.NodeName)
	return stdout, nil
}

// CanExec reports whether Exec gets through to the pod, for a spec that has other nodes to go on with.
func (f *Fixture) CanExec(ctx context.Context, pod corev1.Pod) bool {
	ginkgo.GinkgoHelper()
	_, _, err := f.exec(ctx, pod, "true")
	if ctx.Err() != nil || forbidden(err) {
		f.Must(err, "run a command in "+pod.Name)
	}
	return err == nil
}

func (f *Fixture) exec(ctx context.Context, pod corev1.Pod, command ...string) (stdout, stderr string, err error) {
	ctx, cancel := context.WithTimeout(ctx, f.waitLimit())
	defer cancel()
	var output, complaints bytes.Buffer
	err = f.Client.Resources().ExecInPod(ctx, pod.Namespace, pod.Name, pod.Spec.Containers[0].Name, command, &output, &complaints)
	return strings.TrimSpace(output.String()), strings.TrimSpace(complaints.String()), err
}

// Request sends an HTTP request from a pod, and returns the name of the pod that answered.
// It needs clusters.Kubelet.
func (f *Fixture) Request(ctx context.Context, from corev1.Pod, host string, port int) (string, error) {
	ginkgo.GinkgoHelper()
	// Some builds of busybox crash on wget's own -T.
	answer, err := f.Exec(ctx, from, "timeout", "5", "wget", "-q", "-O", "-", "http://"+net.JoinHostPort(host, strconv.Itoa(port)))
	if mentions(err, "exit status 143:") { // SIGTERM
		err = errors.New("no answer in 5s")
	}
	return answer, err
}

// Resolve returns the address that a name has in a pod, or "" if it has none there.
// It needs clusters.Kubelet.
func (f *Fixture) Resolve(ctx context.Context, in corev1.Pod, name string) string {
	ginkgo.GinkgoHelper()
	// busybox's nslookup is a resolver of its own. ping asks libc as any program would, and prints
	// the answer whether or not it may then open its socket.
	const lookUp = `RES_OPTIONS="timeout:1 attempts:1" ping -c 1 -w 1 "$0" 2>&1 || true`
	output, err := f.Exec(ctx, in, "sh", "-c", lookUp, name)
	f.Must(err, "look up "+name)
	if match := pingBanner.FindStringSubmatch(output); match != nil {
		return match[1]
	}
	if !strings.Contains(output, "bad address") {
		f.Must(errors.New(output), "look up "+name)
	}
	return ""
}

var pingBanner = regexp.MustCompile(`PING \S+ \(([^)]+)\)`)
