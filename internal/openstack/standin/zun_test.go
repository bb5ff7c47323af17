package standin_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/openstack/keystone"
	"github.com/shakedown/shakedown/internal/openstack/project"
	"github.com/shakedown/shakedown/internal/openstack/standin"
	"github.com/shakedown/shakedown/internal/openstack/zun"
)

// zunAt returns a way to call the stand-in's Zun with a microversion header.
func zunAt(t *testing.T, server *standin.Server, header string) func(method, path, body string) (int, string) {
	t.Helper()
	session, err := keystone.Login(t.Context(), server.Credentials(standin.Member), "test", time.Minute)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	service, err := session.Service(t.Context(), keystone.Zun)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return func(method, path, body string) (int, string) {
		return send(t, method, service.ServiceURL(path), body, "X-Auth-Token", service.Token(), "OpenStack-API-Version", header)
	}
}

func withSpec(spec string) string {
	return `{"template": {"kind": "capsule", "metadata": {"name": "web"}, "spec": ` + spec + `}}`
}

var smallest = withSpec(`{"containers": [{"image": "nginx"}]}`)

func TestZunRefusesWhatTheRealOneDoes(t *testing.T) {
	call := zunAt(t, start(t, standin.Options{}), "container 1.32")
	const schema, mounted = "container.schema-validation-error", `"containers": [{"image": "nginx", "volumeMounts": [{"name": "data", "mountPath": "/"}]}]`
	for body, want := range map[string]struct {
		status int
		code   string
	}{
		`{}`:                {400, schema},
		`{"template": "{"}`: {500, "container."},
		strings.Replace(smallest, `"kind"`, `"nets": [], "kind"`, 1):                                                     {400, schema},
		strings.Replace(smallest, `"capsule"`, `"Pod"`, 1):                                                               {400, schema},
		strings.Replace(smallest, `"web"`, `"w"`, 1):                                                                     {400, schema},
		withSpec(`{"containers": []}`):                                                                                   {500, "container."},
		withSpec(`{"containers": [{"image": "nginx", "env": {"PORT": 80}}]}`):                                            {400, schema},
		withSpec(`{"containers": [{"image": "nginx", "livenessProbe": {}}]}`):                                            {400, schema},
		withSpec(`{"containers": [{"image": "nginx", "resources": {"limits": {}}}]}`):                                    {400, schema},
		withSpec(`{"containers": [{"image": "nginx", "ports": [{"protocol": "TCP"}]}]}`):                                 {400, schema},
		withSpec(`{"containers": [{"image": "nginx", "resources": {"requests": {"cpu": 0.05}}}]}`):                       {400, schema},
		withSpec(`{"containers": [{"image": "nginx"}], "volumes": [{"name": "data", "cinder": {"size": 1}}]}`):           {400, "container.invalid"},
		withSpec(`{` + mounted + `, "volumes": [{"name": "data", "emptyDir": {}}]}`):                                     {400, schema},
		withSpec(`{` + mounted + `, "volumes": [{"name": "data", "cinder": {}}]}`):                                       {500, "container."},
		withSpec(`{` + mounted + `, "volumes": [{"name": "data", "cinder": {"volumeID": "` + uuid.NewString() + `"}}]}`): {404, "container.volume-not-found"},
	} {
		status, answer := call(http.MethodPost, "capsules", body)
		NewWithT(t).Expect(status).To(Equal(want.status), body)
		NewWithT(t).Expect(answer).To(ContainSubstring(`"code":%q`, want.code), body)
	}
	_, listing := call(http.MethodGet, "capsules", "")
	NewWithT(t).Expect(listing).To(MatchJSON(`{"capsules": [], "next": null}`))
}

func TestZunHasMicroversions(t *testing.T) {
	g, server := NewWithT(t), start(t, standin.Options{})
	for header, want := range map[string]string{
		"":                           `"meta_name":"web"`,
		"container 1.31":             `"restart_policy":"always"`,
		"container 1.32":             `"restart_policy":{"Name":"always","MaximumRetryCount":"0"},"name":"web"`,
		"container latest":           `"name":"web"`,
		"container 1.41":             `"status":406`,
		"application-container 1.32": `"status":406`, // what gophercloud sends unless told otherwise
	} {
		_, answer := zunAt(t, server, header)(http.MethodPost, "capsules", smallest)
		g.Expect(answer).To(ContainSubstring(want), header)
	}
	status, _ := zunAt(t, server, "")(http.MethodDelete, "capsules/web", "")
	g.Expect(status).To(Equal(http.StatusConflict), "names are not unique")
}

func TestCapsulesComeUpLaterOnAHostInTheirZone(t *testing.T) {
	g, ctx, server := NewWithT(t), t.Context(), start(t, standin.Options{PageSize: 2})
	g.SetDefaultEventuallyTimeout(time.Minute)
	admin, err := project.Open(ctx, server.Credentials(standin.Admin), 0)
	g.Expect(err).NotTo(HaveOccurred())
	member, err := project.Open(ctx, server.Credentials(standin.Member), 0)
	g.Expect(err).NotTo(HaveOccurred())

	create := func(cluster, zone string) (zun.Capsule, error) {
		return member.Zun.Create(ctx, zun.Template{
			Zone: zone, Metadata: zun.Metadata{Name: "web", Owner: zun.Owner{Cluster: cluster}},
			Spec: zun.Spec{Containers: []zun.ContainerSpec{{Image: "nginx"}}},
		})
	}
	g.Expect(create("ours", "nova-2")).To(HaveField("Status", zun.Creating))
	g.Expect(create("theirs", "")).To(HaveField("Status", zun.Creating))
	g.Expect(create("ours", "moon")).To(SatisfyAll(HaveField("Status", zun.Error), HaveField("Reason", "There are not enough hosts available.")))
	g.Expect(create("ours", "")).To(HaveField("Status", zun.Creating))

	g.Eventually(admin.Zun.List).WithArguments(ctx, "ours").Should(HaveExactElements(
		HaveField("Host", "compute-1.nova-2"), HaveField("Host", ""), HaveField("Host", "compute-1.nova")))
	g.Expect(member.Zun.List(ctx, "ours")).To(HaveEach(HaveField("Host", "")))

	g.Expect(member.Sweep(ctx, "ours")).To(Succeed())
	g.Expect(member.Zun.List(ctx, "ours")).To(BeEmpty())
	g.Expect(member.Zun.List(ctx, "theirs")).To(HaveLen(1))
}

func TestATokenRunsOut(t *testing.T) {
	call := zunAt(t, start(t, standin.Options{TokenLifetime: 100 * time.Millisecond}), "")
	NewWithT(t).Eventually(func() int {
		status, _ := call(http.MethodGet, "capsules", "")
		return status
	}, time.Minute).Should(Equal(http.StatusUnauthorized))
}
