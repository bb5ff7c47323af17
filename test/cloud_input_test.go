//go:build linux

package test

import (
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/openstack/keystone"
	"github.com/shakedown/shakedown/internal/openstack/project"
	"github.com/shakedown/shakedown/internal/openstack/standin"
)

// editedKeystone is the cloud's own, with a change to the body of each answer.
func editedKeystone(t *testing.T, c cloud, oldAndNew ...string) string {
	t.Helper()
	target, _ := url.Parse(c.URL)
	front := httputil.NewSingleHostReverseProxy(target)
	front.ModifyResponse = func(response *http.Response) error {
		body, err := io.ReadAll(response.Body)
		response.Body = io.NopCloser(strings.NewReader(strings.NewReplacer(oldAndNew...).Replace(string(body))))
		response.Header.Del("Content-Length")
		return err
	}
	server := httptest.NewServer(front)
	t.Cleanup(server.Close)
	return server.URL + "/identity/v3"
}

func TestABadCloudGetsOneLineBeforeAnythingStarts(t *testing.T) {
	c := startCloud(t, standin.Options{})
	dead := httptest.NewServer(nil)
	dead.Close()
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	t.Cleanup(silent.Close)

	identity := c.URL + "/identity"
	for want, edit := range map[string][2]string{
		"Keystone refused the login":           {c.password(), "not-" + c.password()},
		`has no cloud "standin": it has ["x"]`: {"standin:", "x:"},
		"is not valid in a clouds.yaml":        {c.password(), "*" + c.password()},
		"Keystone did not answer: " + dead.URL: {c.URL, dead.URL},
		silent.URL + "/identity/: timed out":   {c.URL, silent.URL},
		"has no Zun":                           {identity, editedKeystone(t, c, `"container"`, `"compute"`)},
		"has no Cinder":                        {identity, editedKeystone(t, c, `"block-storage"`, `"image"`, `"volumev3"`, `"image"`)},
		"Zun did not answer: " + dead.URL:      {identity, editedKeystone(t, c, c.URL+"/container", dead.URL+"/container")},
	} {
		t.Run(want, func(t *testing.T) {
			i := c.run(t).withFile("clouds.yaml", strings.Replace(c.cloudsYAML(t), edit[0], edit[1], 1))
			i.isRefused(want)
			i.Expect(string(i.session.Err.Contents())).NotTo(ContainSubstring(c.password()))
		})
	}
}

func TestTheVirtualKubeletRefusesBadInput(t *testing.T) {
	c := startCloud(t, standin.Options{})
	for args, want := range map[string]string{
		"":                             "--nodename is missing",
		"--nodename Zun_1":             "RFC 1123",
		"--nodename v1 --provider aws": "use openstack",
		"--nodename v1 --taint gpu":    "write key=value:Effect",
		"--nodename v1 --taint a:NoExecute --taint a=b:NoExecute": "repeats a key and effect",
		"--nodename v1 --capacity pods=1.5":                       "not an amount",
		"--nodename v1 --label a/b/c=d":                           "the node label a/b/c=d",
		"--nodename v1 --capacity cpu=lots":                       "not an amount",
		"--nodename v1 --capacity cores=2":                        `unknown resource "cores"`,
		"--nodename v1 --lease-duration 1s":                       "from 4s",
		"--nodename v1 --openstack other":                         `has no cloud "other"`,
		"--nodename v1 --zone moon":                               `Zun has no zone "moon": it has ["nova" "nova-2"]`,
		"--nodename v1":                                           "no cluster is chosen",
		"--nodename v1 --kubeconfig nowhere":                      "nowhere: no such file",
	} {
		t.Run(args, func(t *testing.T) {
			prepare(t, append([]string{"virtual-kubelet"}, strings.Fields(args)...)...).
				withEnv("OS_CLIENT_CONFIG_FILE="+c.file, "OS_CLOUD="+standin.Cloud, "KUBECONFIG="+os.DevNull, "KUBERNETES_SERVICE_HOST=").isRefused(want)
		})
	}
}

func TestTheStandInServesAloneAndReplacesOnlyItsOwnFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "clouds.yaml")
	t.Setenv("OS_CLIENT_CONFIG_FILE", file)
	for range 2 {
		i := prepare(t, "openstack-standin", "--clouds-file", file).start().awaitOutput("OS_CLOUD=standin")
		i.Expect(os.Stat(file)).To(HaveField("Mode()", fs.FileMode(0o600)))
		i.Expect(i.listeners()).To(ConsistOf(HavePrefix("0100007F:")))
		credentials, err := keystone.Load(standin.Cloud)
		i.Expect(err).NotTo(HaveOccurred())
		i.Expect(project.Open(t.Context(), credentials, 0)).To(HaveField("ZunZones", HaveLen(2)))
		i.pressCtrlC().exits(0)
	}

	const theirs = "clouds: {production: {}}"
	i := prepare(t, "openstack-standin", "--clouds-file", "clouds.yaml").withFile("clouds.yaml", theirs)
	i.isRefused("has content that would be lost")
	i.Expect(os.ReadFile(filepath.Join(i.work, "clouds.yaml"))).To(BeEquivalentTo(theirs))
}
