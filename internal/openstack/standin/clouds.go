package standin

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"go.yaml.in/yaml/v3"

	"github.com/shakedown/shakedown/internal/host/userfile"
	"github.com/shakedown/shakedown/internal/openstack/keystone"
)

// Cloud is the stand-in's name in the clouds.yaml that it writes.
const Cloud = "standin"

const cloudsHeader = "# Written by shakedown openstack-standin, and good until it stops.\n"

// Credentials returns those of Admin or Member.
func (s *Server) Credentials(user string) keystone.Credentials {
	return keystone.Credentials{Cloud: Cloud, Auth: gophercloud.AuthOptions{
		IdentityEndpoint: s.URL + identityPath, Username: user, Password: s.password, DomainID: defaultDomain.ID,
		Scope: &gophercloud.AuthScope{ProjectID: s.projectID}, AllowReauth: true,
	}}
}

// WriteClouds writes a private clouds.yaml for Admin. It replaces no file but an empty one, or an earlier one of its own.
func (s *Server) WriteClouds(path string) error {
	earlier, err := userfile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var content clouds.Clouds
	ours := bytes.HasPrefix(earlier, []byte(cloudsHeader)) && yaml.Unmarshal(earlier, &content) == nil &&
		slices.Equal(slices.Collect(maps.Keys(content.Clouds)), []string{Cloud})
	if len(bytes.TrimSpace(earlier)) > 0 && !ours {
		return fmt.Errorf("%s has content that would be lost: name a new file", path)
	}
	text, err := yaml.Marshal(clouds.Clouds{Clouds: map[string]clouds.Cloud{Cloud: {
		RegionName: region, IdentityAPIVersion: "3",
		AuthInfo: &clouds.AuthInfo{
			AuthURL: s.URL + identityPath, Username: Admin, Password: s.password, ProjectName: project,
			UserDomainName: defaultDomain.Name, ProjectDomainName: defaultDomain.Name,
		},
	}}})
	if err != nil {
		return err
	}
	return replace(path, append([]byte(cloudsHeader), text...))
}

// replace renames a finished file into place, so that a script which waits for it never reads half.
func replace(path string, content []byte) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".clouds-")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
