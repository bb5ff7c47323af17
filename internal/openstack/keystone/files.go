package keystone

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/config/clouds"
	"go.yaml.in/yaml/v3"

	"github.com/shakedown/shakedown/internal/host/userfile"
)

// fromFiles reads the files itself, so that any editor's will do and no error quotes a secret.
func fromFiles(cloud string) ([]clouds.ParseOption, error) {
	main, err := readFile("OS_CLIENT_CONFIG_FILE", "clouds", usualFolders())
	if err != nil {
		return nil, err
	}
	if main.path == "" {
		return nil, fmt.Errorf("no clouds.yaml is in %s: name one with OS_CLIENT_CONFIG_FILE", strings.Join(usualFolders(), ", "))
	}
	entry, known := main.clouds[cloud]
	if !known {
		return nil, fmt.Errorf("%s has no cloud %q: it has %q", main.path, cloud, slices.Sorted(maps.Keys(main.clouds)))
	}
	secure, err := readFile("OS_CLIENT_SECURE_FILE", "secure", append([]string{filepath.Dir(main.path)}, usualFolders()...))
	if err != nil {
		return nil, err
	}
	if entry.AuthInfo == nil && secure.clouds[cloud].AuthInfo == nil {
		return nil, fmt.Errorf("%s: the cloud %q has no auth section", main.path, cloud)
	}
	return []clouds.ParseOption{clouds.WithCloudName(cloud), clouds.WithCloudsYAML(main.reader()), clouds.WithSecureYAML(secure.reader())}, nil
}

func usualFolders() []string {
	home, _ := os.UserHomeDir()
	return []string{".", filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "openstack"), "/etc/openstack"}
}

// A cloudsFile is a clouds.yaml or a secure.yaml. Its zero value is one that does not exist.
type cloudsFile struct {
	path   string
	clouds map[string]clouds.Cloud
}

var lineNumber = regexp.MustCompile(`line \d+`)

// readFile reads the file that the variable names, or else the first of that name in the folders.
func readFile(variable, name string, folders []string) (cloudsFile, error) {
	path := cmp.Or(os.Getenv(variable), firstThatExists(name, folders))
	if path == "" {
		return cloudsFile{}, nil
	}
	text, err := userfile.Read(path)
	if err != nil {
		return cloudsFile{}, err
	}
	var content clouds.Clouds
	root, err := userfile.Document(text)
	if root != nil {
		err = root.Decode(&content)
	}
	if err != nil {
		// The parser's own words can quote a password.
		return cloudsFile{}, fmt.Errorf("%s: %s is not valid in a %s.yaml: check its indentation, and quote any value with punctuation",
			path, cmp.Or(lineNumber.FindString(err.Error()), "some of it"), name)
	}
	return cloudsFile{path, content.Clouds}, nil
}

func firstThatExists(name string, folders []string) string {
	for _, folder := range folders {
		for _, extension := range []string{".yaml", ".yml"} {
			path := filepath.Join(folder, name+extension)
			if _, err := os.Stat(path); err == nil {
				return path
			}
		}
	}
	return ""
}

func (f cloudsFile) reader() io.Reader {
	text, _ := yaml.Marshal(clouds.Clouds{Clouds: f.clouds}) // it was just decoded
	return bytes.NewReader(text)
}
