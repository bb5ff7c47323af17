package recorder_test

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/shakedown/shakedown/clusters/embedded"
	"github.com/shakedown/shakedown/internal/history/recorder"
	"github.com/shakedown/shakedown/internal/testsupport/tier"
	"github.com/shakedown/shakedown/reports"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// A real API server is behind each watch on nodes but the first, which ends as the case says.
func TestOnlyAWatchThatCannotResumeLeavesAGap(t *testing.T) {
	tier.Integration(t)
	cluster, err := embedded.Start(t.Context(), embedded.Options{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = cluster.Close(t.Context()) })

	const expired = `{"type": "ERROR", "object": {"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": 410}}`
	for name, ending := range map[string]string{"dropped": "", "expired": expired} {
		g := NewWithT(t)
		var broken atomic.Bool
		config := rest.CopyConfig(cluster.Info().Config)
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(request *http.Request) (*http.Response, error) {
				if request.URL.Path != "/api/v1/nodes" || !request.URL.Query().Has("watch") || broken.Swap(true) {
					return next.RoundTrip(request)
				}
				header := http.Header{"Content-Type": {"application/json"}}
				return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(ending))}, nil
			})
		})
		client := kubernetes.NewForConfigOrDie(config)
		recording, err := recorder.Start(t.Context(), client, "a/b", recorder.Scope{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(client.CoreV1().Nodes().Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())

		has := func(match func(reports.Entry) bool) bool {
			history, _ := recording.History()
			return slices.ContainsFunc(history, match)
		}
		g.Eventually(has, time.Minute).WithArguments(func(entry reports.Entry) bool { return entry.Node != nil && entry.Node.Name == name }).Should(BeTrue())
		recording.Stop()
		g.Expect(has(func(entry reports.Entry) bool { return entry.Gap != nil && strings.Contains(entry.Gap.Cause, "nodes") })).To(Equal(ending == expired), name)
	}
}

func TestARecorderCatchesUpOnADeletionAndForgetsAllButThePresent(t *testing.T) {
	tier.Integration(t)
	g, ctx := NewWithT(t), t.Context()
	cluster, err := embedded.Start(ctx, embedded.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = cluster.Close(ctx) })
	config := rest.CopyConfig(cluster.Info().Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			if request.URL.Query().Has("watch") {
				return nil, syscall.ECONNREFUSED
			}
			return next.RoundTrip(request)
		})
	})
	client := kubernetes.NewForConfigOrDie(config)
	for _, name := range []string{"stays", "goes"} {
		g.Expect(client.CoreV1().Nodes().Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	}
	recording, err := recorder.Start(ctx, client, "a/b", recorder.Scope{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(errors.Join(client.CoreV1().Nodes().Delete(ctx, "goes", metav1.DeleteOptions{}), recording.CatchUp())).To(Succeed())
	recording.Stop()

	history, _ := recording.History()
	g.Expect(history).To(ContainElements(
		HaveField("Gap", Not(BeNil())),
		HaveField("Node", SatisfyAll(Not(BeNil()), HaveField("Name", "goes"), HaveField("Deleted", true))),
	))
	g.Expect(recording.Forget(len(history))).To(Equal(1))
	history, _ = recording.History()
	g.Expect(history[0].Node.Name).To(Equal("stays"))
}
