package keystone

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/gophercloud/gophercloud/v2"
	. "github.com/onsi/gomega"
)

const (
	secret = "hunter2"
	sample = `clouds:
  mine:
    region_name: RegionOne
    auth:
      auth_url: https://cloud.example/identity
      username: me
      password: ` + secret + `
      project_name: web
      user_domain_name: Staff
`
)

// isolate leaves the test with an empty working folder, and none of the machine's OS_* variables.
func isolate(t *testing.T, files map[string]string, environment ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", ".")
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "OS_") {
			t.Setenv(name, "")
		}
	}
	for _, entry := range environment {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv("OS_"+name, value)
	}
	for name, content := range files {
		NewWithT(t).Expect(errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600))).To(Succeed())
	}
}

// loginBody returns what Keystone would be sent.
func loginBody(t *testing.T, cloud string) []byte {
	t.Helper()
	g := NewWithT(t)
	credentials, err := Load(cloud)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(fmt.Sprintf("%v %+v", credentials, credentials)).NotTo(ContainSubstring(secret))
	request, err := (&Session{Credentials: credentials, client: &gophercloud.ProviderClient{}}).NewLogin(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	body, _ := io.ReadAll(request.Body)
	return body
}

func TestEveryWayOfGivingCredentialsLogsInAlike(t *testing.T) {
	noPassword := strings.Replace(sample, "      password: "+secret+"\n", "", 1)
	wide, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+sample)))
	for name, c := range map[string]struct {
		files       map[string]string
		environment string
	}{
		"plain":        {map[string]string{"clouds.yaml": sample}, "CLOUD=mine"},
		"from Windows": {map[string]string{"clouds.yaml": "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n")}, "CLOUD=mine"},
		"with anchors and regions": {map[string]string{"clouds.yaml": strings.NewReplacer("mine:", "base: &base",
			"region_name: RegionOne", "regions: [One, {name: Two}]").Replace(sample) +
			"  mine: {<<: *base, identity_api_version: 3}"}, "CLOUD=mine"},
		"UTF-16":       {map[string]string{"clouds.yaml": string(wide)}, "CLOUD=mine"},
		"in the home":  {map[string]string{"openstack/clouds.yml": sample}, "CLOUD=mine"},
		"named":        {map[string]string{"clouds.yaml": "[", "other": sample}, "CLOUD=mine CLIENT_CONFIG_FILE=other"},
		"from Horizon": {map[string]string{"clouds.yaml": noPassword}, "CLOUD=mine PASSWORD=" + secret},
		"with secure":  {map[string]string{"clouds.yaml": noPassword, "secure.yaml": "clouds: {mine: {auth: {password: " + secret + "}}}"}, "CLOUD=mine"},
		"from an openrc": {
			nil, "AUTH_URL=https://cloud.example/identity USERNAME=me PROJECT_NAME=web USER_DOMAIN_NAME=Staff PROJECT_DOMAIN_NAME=Staff PASSWORD=" + secret,
		},
	} {
		t.Run(name, func(t *testing.T) {
			isolate(t, c.files, strings.Fields(c.environment)...)
			NewWithT(t).Expect(loginBody(t, "")).To(MatchJSON(`{"auth": {
				"identity": {"methods": ["password"], "password": {"user": {"name": "me", "password": "hunter2", "domain": {"name": "Staff"}}}},
				"scope": {"project": {"name": "web", "domain": {"name": "Staff"}}}}}`))
		})
	}
}

func TestAnApplicationCredentialIsSentWithNoScope(t *testing.T) {
	isolate(t, nil, "AUTH_URL=https://cloud.example", "PROJECT_NAME=web", "APPLICATION_CREDENTIAL_ID=abc", "APPLICATION_CREDENTIAL_SECRET="+secret)
	NewWithT(t).Expect(loginBody(t, "")).To(MatchJSON(
		`{"auth": {"identity": {"methods": ["application_credential"], "application_credential": {"id": "abc", "secret": "hunter2"}}}}`))
}

func TestABadFileIsNamedAndNeverQuoted(t *testing.T) {
	for content, want := range map[string]string{
		"":                                       `has no cloud "mine"`,
		"clouds: {mine: }":                       "no auth section",
		"clouds: {mine: {auth: " + secret + "}}": "line 1 is not valid",
		strings.Replace(sample, secret, "*"+secret, 1):         "is not valid",
		strings.Replace(sample, "password", "pasword", 1):      "no password",
		strings.Replace(sample, "username", "user", 1):         "names no user",
		strings.Replace(sample, "project_name", "project", 1):  "names no project",
		strings.Replace(sample, "https://", "", 1):             "auth_url is not of the form",
		strings.Replace(sample, "://", "://me:"+secret+"@", 1): "auth_url is not of the form",
		strings.Replace(sample, "region_name", "cacert", 1):    "CA cert",
		sample + "#" + strings.Repeat(" ", 1<<20):              "over the limit",
	} {
		t.Run(want, func(t *testing.T) {
			isolate(t, map[string]string{"clouds.yaml": content})
			NewWithT(t).Expect(Load("mine")).Error().To(MatchError(SatisfyAll(ContainSubstring(want), Not(ContainSubstring(secret)))))
		})
	}
}
