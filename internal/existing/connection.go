package existing

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/shakedown/shakedown/internal/kube/kubeconfig"
)

// A connection gives up within seconds on a server that does not answer.
type connection struct {
	kubernetes.Interface
	access kubeconfig.Context
	config *rest.Config
}

func (o Options) connect() (connection, error) {
	access, err := kubeconfig.Load(o.Kubeconfig, o.Context)
	if err != nil {
		return connection{}, err
	}
	return connect(access)
}

func connect(access kubeconfig.Context) (connection, error) {
	config, err := access.Config()
	if err != nil {
		return connection{}, err
	}
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(kubeconfig.Impatient(config))
	if err != nil {
		return connection{}, fmt.Errorf("the context %q cannot be used: %w", access.Name, err)
	}
	return connection{client, access, config}, nil
}

func (c connection) explain(err error) error { return c.access.Explain(c.config, err) }
