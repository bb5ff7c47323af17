// Package kubeconfig reaches the cluster of one named context, and says plainly why it cannot.
package kubeconfig

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // as kubectl has it
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// A Context is a kubeconfig of one context. It holds credentials, so it goes into no log and no report.
type Context struct {
	Name string
	// Path is the file that the user named, or empty.
	Path string
	File []byte
	// OfPod is true of a pod's service account.
	OfPod bool
}

func rules(path string) *clientcmd.ClientConfigLoadingRules {
	files := clientcmd.NewDefaultClientConfigLoadingRules()
	files.ExplicitPath, files.MigrationRules = path, nil
	return files
}

func read(files *clientcmd.ClientConfigLoadingRules) (*clientcmdapi.Config, error) {
	loaded, err := files.Load()
	if err != nil {
		// Where two entries share a name, client-go goes on to print them all, with their credentials.
		cause, _, _ := strings.Cut(err.Error(), " in list: ")
		return nil, errors.New("reading the kubeconfig: " + cause)
	}
	return loaded, nil
}

// Load reads a context from the file, or if none is named, from those that kubectl reads. It never takes the current one.
func Load(path, name string) (Context, error) {
	loaded, err := read(rules(path))
	if err != nil {
		return Context{}, err
	}
	if meansPod(loaded, path, name) {
		return ofPod()
	}
	if loaded.Contexts[name] == nil {
		problem := fmt.Sprintf("there is no context %q", name)
		if name == "" {
			problem = "name the cluster with --context, since the current one is never assumed"
		}
		return Context{}, fmt.Errorf("%s: %s", problem, choices(loaded))
	}
	loaded.CurrentContext = name
	if err := clientcmdapi.MinifyConfig(loaded); err != nil {
		return Context{}, fmt.Errorf("the context %q is incomplete: %w", name, err)
	}
	file, err := clientcmd.Write(*loaded)
	return Context{Name: name, Path: path, File: file}, err
}

func choices(loaded *clientcmdapi.Config) string {
	const most = 10
	switch names := slices.Sorted(maps.Keys(loaded.Contexts)); {
	case len(names) == 0:
		return "the kubeconfig has none, so name another with --kubeconfig"
	case len(names) > most:
		return `see "kubectl config get-contexts"`
	default:
		return "the kubeconfig has " + strings.Join(names, ", ")
	}
}

// Config returns the settings of a client that keeps to a rate which no API server minds.
func (c Context) Config() (*rest.Config, error) {
	config, err := clientcmd.RESTConfigFromKubeConfig(c.File)
	// An auth provider trades in its refresh token, and has to find and save the new one in the user's own file.
	if err == nil && config.AuthProvider != nil {
		host := config.Host
		config, err = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules(c.Path), &clientcmd.ConfigOverrides{CurrentContext: c.Name}).ClientConfig()
		if err == nil && config.Host != host {
			err = errors.New("it has come to name another server")
		}
	}
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("it names no server")
	}
	if err != nil {
		return nil, fmt.Errorf("the context %q cannot be used: %w", c.Name, err)
	}
	config.QPS, config.Burst = 50, 100
	config.UserAgent, config.WarningHandler = "shakedown", rest.NoWarnings{}
	return config, nil
}

// Command returns a shell command that is aimed at the same cluster.
func (c Context) Command(program string, args ...string) string {
	args = append([]string{program}, args...)
	if c.Path != "" {
		args = append(args, "--kubeconfig", c.Path)
	}
	name := c.Name
	if c.OfPod { // it will be run outside the pod, where we do not know the cluster's name
		name = "CONTEXT"
	}
	return shellescape.QuoteCommand(append(args, "--context", name))
}

// Server returns the API server's address, without any user, password or query.
func Server(config *rest.Config) string {
	address, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return "an unreadable address"
	}
	return strings.TrimSuffix((&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String(), "/")
}
