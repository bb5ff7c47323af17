// Package keystone finds OpenStack credentials, logs in with them, and words the cloud's errors.
package keystone

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"go.yaml.in/yaml/v3"
)

// Credentials say where a cloud is, and who we are there.
type Credentials struct {
	// Cloud is the name in clouds.yaml, or empty for credentials from the environment.
	Cloud    string
	Auth     gophercloud.AuthOptions
	Endpoint gophercloud.EndpointOpts
	TLS      *tls.Config
}

// String leaves the secrets out, however the credentials come to be printed.
func (c Credentials) String() string {
	if c.Cloud == "" {
		return "the cloud in OS_AUTH_URL"
	}
	return fmt.Sprintf("the cloud %q", c.Cloud)
}

// Load returns the credentials of the named cloud in clouds.yaml. With no name, it takes
// the name from OS_CLOUD, and failing that the credentials themselves from the OS_* variables.
func Load(cloud string) (Credentials, error) {
	credentials := Credentials{Cloud: cmp.Or(cloud, os.Getenv("OS_CLOUD"))}
	find := fromEnvironment
	if credentials.Cloud != "" {
		find = func() ([]clouds.ParseOption, error) { return fromFiles(credentials.Cloud) }
	}
	sources, err := find()
	if err != nil {
		return Credentials{}, err
	}
	if credentials.Auth, credentials.Endpoint, credentials.TLS, err = clouds.Parse(sources...); err == nil {
		err = complete(&credentials.Auth)
	}
	if err != nil {
		return Credentials{}, fmt.Errorf("%s: %w", credentials, err)
	}
	return credentials, nil
}

// fromEnvironment reads more variables than gophercloud does: every openrc file sets the two domains apart.
func fromEnvironment() ([]clouds.ParseOption, error) {
	env := func(name string) string { return os.Getenv("OS_" + name) }
	if env("AUTH_URL") == "" {
		return nil, errors.New("no OpenStack credentials: name a cloud of clouds.yaml with --openstack or OS_CLOUD, or source an openrc file")
	}
	const name = "environment"
	insecure, _ := strconv.ParseBool(env("INSECURE"))
	text, err := yaml.Marshal(clouds.Clouds{Clouds: map[string]clouds.Cloud{name: {AuthInfo: &clouds.AuthInfo{
		AuthURL: env("AUTH_URL"), Token: env("TOKEN"),
		Username: env("USERNAME"), UserID: cmp.Or(env("USER_ID"), env("USERID")),
		ProjectName: cmp.Or(env("PROJECT_NAME"), env("TENANT_NAME")), ProjectID: cmp.Or(env("PROJECT_ID"), env("TENANT_ID")),
		UserDomainName: env("USER_DOMAIN_NAME"), UserDomainID: env("USER_DOMAIN_ID"),
		ProjectDomainName: env("PROJECT_DOMAIN_NAME"), ProjectDomainID: env("PROJECT_DOMAIN_ID"),
		DomainName: env("DOMAIN_NAME"), DomainID: env("DOMAIN_ID"),
		ApplicationCredentialID:     env("APPLICATION_CREDENTIAL_ID"),
		ApplicationCredentialName:   env("APPLICATION_CREDENTIAL_NAME"),
		ApplicationCredentialSecret: env("APPLICATION_CREDENTIAL_SECRET"),
	}}}})
	return []clouds.ParseOption{clouds.WithCloudName(name), clouds.WithCloudsYAML(bytes.NewReader(text)), clouds.WithInsecure(insecure)}, err
}

// complete settles what the Python clients accept and gophercloud refuses.
func complete(auth *gophercloud.AuthOptions) error {
	address, err := url.Parse(auth.IdentityEndpoint)
	if err != nil || address.Host == "" || address.User != nil || address.Scheme != "http" && address.Scheme != "https" {
		return errors.New("auth_url is not of the form https://host/identity")
	}
	switch {
	case auth.ApplicationCredentialSecret != "":
		auth.Password, auth.TokenID, auth.Scope = "", "", &gophercloud.AuthScope{} // it carries its own project
	case auth.TokenID != "" && auth.Password == "":
		auth.Username, auth.UserID = "", ""
	default:
		auth.TokenID = ""
		if auth.Username+auth.UserID == "" {
			return errors.New("it names no user: add a username")
		}
		// The file that Horizon hands out has no password.
		auth.Password = cmp.Or(auth.Password, os.Getenv("OS_PASSWORD"))
		if auth.Password == "" {
			return errors.New("it has no password: add one, or set OS_PASSWORD")
		}
	}
	if auth.Scope == nil || auth.ApplicationCredentialSecret == "" && auth.Scope.ProjectID+auth.Scope.ProjectName+auth.Scope.TrustID == "" {
		return errors.New("it names no project: add project_name, or set OS_PROJECT_NAME")
	}
	if scope := auth.Scope; scope.ProjectName != "" {
		if scope.DomainID+scope.DomainName == "" {
			scope.DomainID, scope.DomainName = auth.DomainID, auth.DomainName
		}
		oneDomain(&scope.DomainID, &scope.DomainName)
	}
	oneDomain(&auth.DomainID, &auth.DomainName)
	if auth.UserID != "" || auth.Username == "" {
		auth.Username, auth.DomainID, auth.DomainName = "", "", ""
	}
	auth.AllowReauth = auth.TokenID == ""
	return nil
}

// oneDomain leaves exactly one of the two set.
func oneDomain(id, name *string) {
	if *id != "" || *name == "" {
		*id, *name = cmp.Or(*id, "default"), ""
	}
}
