package kubeconfig

import (
	"fmt"
	"net"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// inCluster names the pod's own service account, unless a kubeconfig is named or has a context of that name.
const inCluster = "in-cluster"

// serviceAccountFolder is where the kubelet mounts a pod's credentials.
var serviceAccountFolder = "/var/run/secrets/kubernetes.io/serviceaccount"

func meansPod(loaded *clientcmdapi.Config, path, name string) bool {
	return name == inCluster && path == "" && loaded.Contexts[name] == nil
}

// ofPod refers to the token by its file, which the kubelet replaces before the token expires.
func ofPod() (Context, error) {
	host, port := os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT")
	if host == "" || port == "" {
		return Context{}, fmt.Errorf("--context %s is for a pod, and this is none, since KUBERNETES_SERVICE_HOST or _PORT is unset: "+
			"name a context of your kubeconfig", inCluster)
	}
	token, authority := filepath.Join(serviceAccountFolder, corev1.ServiceAccountTokenKey), filepath.Join(serviceAccountFolder, corev1.ServiceAccountRootCAKey)
	for _, path := range []string{token, authority} {
		if _, err := os.ReadFile(path); err != nil {
			return Context{}, fmt.Errorf("--context %s: the pod has no credentials (%w): set its automountServiceAccountToken to true", inCluster, err)
		}
	}
	file, err := clientcmd.Write(clientcmdapi.Config{
		CurrentContext: inCluster,
		Contexts:       map[string]*clientcmdapi.Context{inCluster: {Cluster: inCluster, AuthInfo: inCluster}},
		Clusters:       map[string]*clientcmdapi.Cluster{inCluster: {Server: "https://" + net.JoinHostPort(host, port), CertificateAuthority: authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{inCluster: {TokenFile: token}},
	})
	return Context{Name: inCluster, File: file, OfPod: true}, err
}
