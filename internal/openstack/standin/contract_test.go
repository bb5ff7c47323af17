package standin_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/openstack/cinder"
	"github.com/shakedown/shakedown/internal/openstack/keystone"
	"github.com/shakedown/shakedown/internal/openstack/standin"
)

const pageSize = 3

func start(t *testing.T, options standin.Options) *standin.Server {
	t.Helper()
	server, err := standin.Start(t.Context(), options)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = server.Close() })
	return server
}

func TestContractOnTheStandIn(t *testing.T) {
	contract(t, start(t, standin.Options{PageSize: pageSize}).Credentials(standin.Admin), true)
}

// contract is what we rely on in Keystone and Cinder. "make test-openstack" holds the real ones to it too.
func contract(t *testing.T, credentials keystone.Credentials, standIn bool) {
	t.Helper()
	g, ctx := NewWithT(t), t.Context()
	g.SetDefaultEventuallyTimeout(time.Minute)
	g.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)

	wrong := credentials
	wrong.Auth.Password += "?"
	g.Expect(keystone.Login(ctx, wrong, "test", time.Minute)).Error().To(MatchError(ContainSubstring("Keystone refused the login")))

	session, err := keystone.Login(ctx, credentials, "test", time.Minute)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(session).To(SatisfyAll(HaveField("Admin", true), HaveField("StandIn", standIn)))
	client, err := cinder.NewClient(ctx, session)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(client.Zones(ctx)).To(Equal([]string{"nova", "nova-2"}))
	list := func(name string) ([]cinder.Volume, error) { return client.List(ctx, "ours", name) }

	t.Log("a volume comes up later, in the zone that was asked for")
	made, err := client.Create(ctx, cinder.Request{Cluster: "ours", Name: "first", Zone: "nova-2", Gibibytes: 2})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(made).To(SatisfyAll(HaveField("Status", "creating"), HaveField("Bootable", "false"),
		HaveField("CreatedAt", BeTemporally("~", time.Now(), time.Hour))))
	g.Eventually(list).WithArguments("first").Should(ConsistOf(SatisfyAll(
		HaveField("ID", made.ID), HaveField("Status", "available"), HaveField("AvailabilityZone", "nova-2"),
		HaveField("Size", 2), HaveField("Attachments", BeEmpty()))))

	t.Log("refusals have their status, their key and their words")
	raw, err := session.Service(ctx, keystone.Cinder)
	g.Expect(err).NotTo(HaveOccurred())
	refuses := func(method, path, microversion, body string, status int, want string) {
		t.Helper()
		gotStatus, gotBody := send(t, method, raw.ServiceURL(path), body, "X-Auth-Token", raw.Token(), "OpenStack-API-Version", "volume "+microversion)
		g.Expect(gotBody).To(MatchJSON(want))
		g.Expect(gotStatus).To(Equal(status))
	}
	fault := func(key string, status int, message string) string {
		return fmt.Sprintf(`{%q: {"code": %d, "message": %q}}`, key, status, message)
	}
	missing := uuid.NewString()
	refuses(http.MethodPost, "volumes", "3.0", `{"volume": {"size": 1, "availability_zone": "moon"}}`, 400,
		fault("badRequest", 400, "Availability zone 'moon' is invalid."))
	refuses(http.MethodPost, "volumes", "3.0", `{"volume": {"size": 1, "volume_type": "gold"}}`, 404,
		fault("itemNotFound", 404, "Volume type with name gold could not be found."))
	refuses(http.MethodGet, "volumes/"+missing, "3.34", "", 404, fault("itemNotFound", 404, "Volume "+missing+" could not be found."))
	refuses(http.MethodGet, "volumes/detail?marker="+missing, "3.0", "", 404, fault("itemNotFound", 404, "Volume "+missing+" could not be found."))
	refuses(http.MethodGet, "volumes", "3.999", "", 406,
		fault("computeFault", 406, "Version 3.999 is not supported by the API. Minimum is 3.0 and maximum is 3.70."))

	t.Log("a listing has pages, the newest first, and the eleventh volume is over the quota")
	for i := range 9 {
		g.Expect(client.Create(ctx, cinder.Request{Cluster: []string{"ours", "theirs"}[i%2], Name: fmt.Sprint("volume-", i), Gibibytes: 1})).
			Error().NotTo(HaveOccurred())
	}
	_, page := send(t, http.MethodGet, raw.ServiceURL("volumes/detail"), "", "X-Auth-Token", raw.Token())
	g.Expect(strings.Count(page, `"bootable"`)).To(Equal(pageSize))
	g.Eventually(list).WithArguments("").Should(SatisfyAll(HaveLen(6), HaveEach(HaveField("Status", "available"))))
	g.Expect(list("volume-0")).To(ConsistOf(HaveField("AvailabilityZone", "nova")))
	refuses(http.MethodPost, "volumes", "3.0", `{"volume": {"size": 1}}`, 413,
		`{"overLimit": {"code": 413, "retryAfter": "0", `+
			`"message": "VolumeLimitExceeded: Maximum number of volumes allowed (10) exceeded for quota 'volumes'."}}`)

	t.Log("a revoked token is refused, and the session gets another")
	identity := &gophercloud.ServiceClient{ProviderClient: raw.ProviderClient, Endpoint: raw.IdentityBase + "v3/"}
	revoked := raw.Token()
	g.Expect(tokens.Revoke(ctx, identity, revoked).Err).To(Succeed())
	refuses(http.MethodGet, "volumes", "3.0", "", 401,
		`{"error": {"code": 401, "title": "Unauthorized", "message": "The request you have made requires authentication."}}`)
	g.Expect(client.Delete(ctx, made.ID)).To(Succeed())
	g.Expect(raw.Token() == revoked).To(BeFalse(), "want a new token")

	t.Log("a deleted volume goes, and deleting it again is no error")
	g.Eventually(list).WithArguments("first").Should(BeEmpty())
	g.Expect(client.Delete(ctx, made.ID)).To(Succeed())
}

// send makes a request with no client library in between. headers are names and values in turn.
func send(t *testing.T, method, url, body string, headers ...string) (int, string) {
	t.Helper()
	g := NewWithT(t)
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	g.Expect(err).NotTo(HaveOccurred())
	request.Header.Set("Content-Type", "application/json")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(request)
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	g.Expect(err).NotTo(HaveOccurred())
	return response.StatusCode, string(answer)
}
