package local

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"

	"github.com/shakedown/shakedown/internal/host/tempdir"
)

const (
	certificateFile = "serving.crt"
	servingKeyFile  = "serving.key"
	signingKeyFile  = "service-accounts.key"
	tokensFile      = "tokens.csv"
	kubeconfigFile  = "kubeconfig"
)

// credentials are what the administrator needs to reach an API server.
type credentials struct {
	certificate []byte
	token       string
}

// writeCredentials makes the keys and the administrator's token for one cluster.
func writeCredentials(folder *tempdir.Folder) (credentials, error) {
	certificate, servingKey, err := selfSign()
	if err != nil {
		return credentials{}, err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return credentials{}, err
	}
	token := rand.Text()
	return credentials{certificate, token}, errors.Join(
		folder.Write(certificateFile, certificate),
		folder.Write(servingKeyFile, servingKey),
		folder.Write(signingKeyFile, signingKey),
		folder.Write(tokensFile, []byte(token+",admin,admin,system:masters\n")),
	)
}

func (c credentials) writeKubeconfig(folder *tempdir.Folder, file string, port int) error {
	const name = "shakedown"
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			name: {Server: fmt.Sprintf("https://%s:%d", loopback, port), CertificateAuthorityData: c.certificate},
		},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: c.token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	if err != nil {
		return err
	}
	return folder.Write(file, kubeconfig)
}

// selfSign uses ECDSA: client-go's helper makes two RSA keys, which slows every start.
func selfSign() (certificatePEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "shakedown"},
		IPAddresses: []net.IP{net.ParseIP(loopback)},
		NotBefore:   time.Now().Add(-time.Hour),
		NotAfter:    time.Now().AddDate(1, 0, 0),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), keyPEM, err
}
