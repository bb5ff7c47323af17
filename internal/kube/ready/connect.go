// Package ready is for whoever waits on a cluster: it connects, polls for readiness, and ends a wait when the cluster dies.
package ready

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Connect returns a client for the cluster in a kubeconfig file, never for an ambient one.
func Connect(kubeconfig string) (*rest.Config, kubernetes.Interface, error) {
	file, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		return nil, nil, err
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return nil, nil, err
	}
	config.QPS = -1 // throttling ourselves would show up in the measurements
	config.WarningHandler = rest.NoWarnings{}
	compact := rest.CopyConfig(config)
	compact.ContentType = runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(compact)
	return config, client, err
}
