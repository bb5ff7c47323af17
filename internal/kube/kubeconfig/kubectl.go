package kubeconfig

import (
	"errors"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// AsKubectl takes the current context if none is named, or else the pod's cluster. It is not for a client that injects faults.
func AsKubectl(path, name string) (*rest.Config, error) {
	files := rules(path)
	loaded, err := read(files)
	if err != nil {
		return nil, err
	}
	if meansPod(loaded, path, name) {
		return podConfig()
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*loaded, name, &clientcmd.ConfigOverrides{CurrentContext: name}, files).ClientConfig()
	if !clientcmd.IsEmptyConfig(err) {
		return config, err
	}
	// A pod's own cluster never stands in for one that was named.
	if path == "" && name == "" {
		if config, err := podConfig(); err == nil {
			return config, nil
		}
	}
	return nil, errors.New("no cluster is chosen: give --kubeconfig and --context, or set a current context")
}

func podConfig() (*rest.Config, error) {
	pod, err := ofPod()
	if err != nil {
		return nil, err
	}
	return pod.Config()
}
