package faultproxy

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/openstack/keystone"
	"github.com/shakedown/shakedown/internal/openstack/standin"
	"github.com/shakedown/shakedown/internal/openstack/zun"
	"github.com/shakedown/shakedown/reports"
)

// behind returns a client that reaches the stand-in through a proxy, and the troubles that the proxy has told of.
func behind(t *testing.T, options standin.Options, zunPath string) (*zun.Client, *Proxy, func() []string) {
	t.Helper()
	g, ctx := NewWithT(t), t.Context()
	server, err := standin.Start(ctx, options)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = server.Close() })
	session, err := keystone.Login(ctx, server.Credentials(standin.Member), "run", time.Minute)
	g.Expect(err).NotTo(HaveOccurred())

	var (
		mutex    sync.Mutex
		troubles []string
	)
	p, err := Start(ctx, session, Options{Zun: server.URL + zunPath, Cinder: server.URL, Operation: 100 * time.Millisecond, Observe: func(call reports.Call) {
		mutex.Lock()
		defer mutex.Unlock()
		if call.Trouble != "" {
			troubles = append(troubles, call.Trouble)
		}
	}})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(p.Close)

	t.Setenv("OS_CLOUD", "")
	for _, entry := range p.Env() {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	credentials, err := keystone.Load("")
	g.Expect(err).NotTo(HaveOccurred())
	wrong := credentials
	wrong.Auth.Password = session.Credentials.Auth.Password
	g.Expect(keystone.Login(ctx, wrong, "stranger", time.Minute)).Error().To(HaveOccurred(), "want only the proxy's own password to work")
	inner, err := keystone.Login(ctx, credentials, "node", time.Minute)
	g.Expect(err).NotTo(HaveOccurred())
	client, err := zun.NewClient(ctx, inner)
	g.Expect(err).NotTo(HaveOccurred())
	return client, p, func() []string {
		_, _ = client.List(ctx, "") // as an instance would
		mutex.Lock()
		defer mutex.Unlock()
		return slices.Clone(troubles)
	}
}

func TestTheCloudsOwnTroubleIsToldApartFromOurFaults(t *testing.T) {
	const zunPath = "/container/v1/"
	web := zun.Template{Spec: zun.Spec{Containers: []zun.ContainerSpec{{Image: "nginx"}}}, Metadata: zun.Metadata{Name: "web"}}
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)

	client, p, troubles := behind(t, standin.Options{}, zunPath)
	p.Set(ZunFindsNoHost, true)
	g.Expect(client.Create(t.Context(), web)).To(HaveField("Status", zun.Error))
	for _, disruption := range []Disruption{TokensExpire, ZunFails} {
		p.Set(disruption, true)
		g.Expect(troubles()).To(BeEmpty())
	}

	client, _, troubles = behind(t, standin.Options{Delay: time.Hour}, zunPath)
	g.Expect(client.Create(t.Context(), web)).Error().NotTo(HaveOccurred())
	g.Eventually(troubles).Should(ConsistOf(ContainSubstring("is still being created")))
	web.Zone = "moon"
	g.Expect(client.Create(t.Context(), web)).Error().NotTo(HaveOccurred())
	g.Expect(troubles()).To(ContainElement(ContainSubstring("is in error: There are not enough hosts")))

	_, _, troubles = behind(t, standin.Options{TokenLifetime: time.Nanosecond}, zunPath)
	g.Expect(troubles()).To(ContainElement(HavePrefix("Zun answered 401")))
	_, _, troubles = behind(t, standin.Options{}, "/elsewhere/")
	g.Expect(troubles()).To(ConsistOf(HavePrefix("Zun answered 404")))
}
