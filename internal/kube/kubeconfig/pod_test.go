package kubeconfig

import (
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/kubernetes"
)

const podToken = "hunter2"

// inPod gives the test a pod's surroundings and an empty kubeconfig, whose path it returns. The server takes only podToken.
func inPod(t *testing.T) (kubeconfig string) {
	t.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+podToken {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	usual := serviceAccountFolder
	t.Cleanup(func() {
		server.Close()
		serviceAccountFolder = usual
	})
	serviceAccountFolder = t.TempDir()
	write(t, filepath.Join(serviceAccountFolder, "token"), podToken)
	write(t, filepath.Join(serviceAccountFolder, "ca.crt"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	host, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	t.Setenv("KUBERNETES_SERVICE_HOST", host)
	t.Setenv("KUBERNETES_SERVICE_PORT", port)
	kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	write(t, kubeconfig, "")
	t.Setenv("KUBECONFIG", kubeconfig)
	return kubeconfig
}

func write(t *testing.T, path, content string) {
	t.Helper()
	NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
}

func TestAPodReachesItsClusterWithTheTokenThatIsInItsFile(t *testing.T) {
	g := NewWithT(t)
	inPod(t)
	access, err := Load("", inCluster)
	g.Expect(err).NotTo(HaveOccurred())
	ask := func() error {
		config, err := access.Config()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(config.BearerTokenFile).To(BeAnExistingFile(), "want a client that reads the token again")
		return access.Explain(config, kubernetes.NewForConfigOrDie(config).RESTClient().Get().Do(t.Context()).Error())
	}
	g.Expect(ask()).To(Succeed())
	write(t, filepath.Join(serviceAccountFolder, "token"), "revoked")
	g.Expect(ask()).To(MatchError(ContainSubstring("refuses the pod's token")))
	g.Expect(access.Command("shakedown", "cleanup")).To(Equal("shakedown cleanup --context CONTEXT"))
}

func TestAPodsClusterStandsInForNoOther(t *testing.T) {
	g, kubeconfig := NewWithT(t), inPod(t)
	g.Expect(Load("", "")).Error().To(MatchError(ContainSubstring("never assumed")))
	g.Expect(Load("", "production")).Error().To(MatchError(ContainSubstring(`no context "production"`)))
	g.Expect(Load(kubeconfig, inCluster)).Error().To(MatchError(ContainSubstring(`no context "in-cluster"`)))

	write(t, kubeconfig, `{clusters: [{name: a, cluster: {server: "https://127.0.0.1:1"}}], contexts: [{name: in-cluster, context: {cluster: a}}]}`)
	access, err := Load("", inCluster)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(access.Config()).To(HaveField("Host", "https://127.0.0.1:1"))
	g.Expect(access.Command("kubectl")).To(Equal("kubectl --context in-cluster"))
}

func TestAsKubectlTakesThePodsClusterOnlyIfNoOtherIsChosen(t *testing.T) {
	g, kubeconfig := NewWithT(t), inPod(t)
	asThePod := HaveField("BearerTokenFile", filepath.Join(serviceAccountFolder, "token"))
	g.Expect(AsKubectl("", "")).To(asThePod)
	g.Expect(AsKubectl("", "production")).Error().To(MatchError(ContainSubstring("production")))
	g.Expect(AsKubectl(kubeconfig, "")).Error().To(MatchError(ContainSubstring("no cluster is chosen")))

	write(t, kubeconfig, `{current-context: a, clusters: [{name: a, cluster: {server: "https://127.0.0.1:1"}}], contexts: [{name: a, context: {cluster: a}}]}`)
	g.Expect(AsKubectl("", "")).To(HaveField("Host", "https://127.0.0.1:1"))
	g.Expect(AsKubectl("", inCluster)).To(asThePod)
}

func TestAPodsAddressMayBeIPv6(t *testing.T) {
	g := NewWithT(t)
	inPod(t)
	t.Setenv("KUBERNETES_SERVICE_HOST", "::1")
	access, err := Load("", inCluster)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(access.Config()).To(HaveField("Host", HavePrefix("https://[::1]:")))
}

func TestWhatAPodWouldHaveIsNamed(t *testing.T) {
	g := NewWithT(t)
	inPod(t)
	for _, name := range []string{"ca.crt", "token"} {
		g.Expect(os.Remove(filepath.Join(serviceAccountFolder, name))).To(Succeed())
		g.Expect(Load("", inCluster)).Error().To(MatchError(MatchRegexp(name + ": .*automountServiceAccountToken")))
	}
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	g.Expect(Load("", inCluster)).Error().To(MatchError(ContainSubstring("is for a pod, and this is none")))
}
