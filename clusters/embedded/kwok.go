package embedded

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	nodestages "sigs.k8s.io/kwok/kustomize/stage/node/fast"
	podstages "sigs.k8s.io/kwok/kustomize/stage/pod/fast"
	"sigs.k8s.io/kwok/pkg/apis/internalversion"
	"sigs.k8s.io/kwok/pkg/apis/v1alpha1"
	"sigs.k8s.io/kwok/pkg/config/resources"
	"sigs.k8s.io/kwok/pkg/kwok/controllers"
	"sigs.k8s.io/kwok/pkg/log"
	"sigs.k8s.io/kwok/pkg/utils/informer"
	"sigs.k8s.io/kwok/pkg/utils/lifecycle"
	"sigs.k8s.io/yaml"
)

// kwok writes the status of simulated nodes and their pods, for the nodes that have power.
type kwok struct {
	client kubernetes.Interface
	logger *log.Logger
	stop   context.CancelFunc

	nodes      *informer.Informer[*corev1.Node, *corev1.NodeList]
	pods       *informer.Informer[*corev1.Pod, *corev1.PodList]
	nodeEvents chan informer.Event[*corev1.Node]
	podEvents  chan informer.Event[*corev1.Pod]

	mutex   sync.Mutex
	powered map[string]bool
}

func startKWOK(ctx context.Context, client kubernetes.Interface, logPath string) (*kwok, error) {
	logFile, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = logFile.Close() })
	k := &kwok{
		client:  client,
		logger:  log.NewLogger(logFile, log.LevelWarn),
		stop:    func() {},
		nodes:   informer.NewInformer[*corev1.Node](client.CoreV1().Nodes()),
		pods:    informer.NewInformer[*corev1.Pod](client.CoreV1().Pods(corev1.NamespaceAll)),
		powered: map[string]bool{},
	}
	return k, k.restart(ctx)
}

// restart replaces the controllers and their watches with new ones.
func (k *kwok) restart(ctx context.Context) error {
	k.stop()
	ctx, k.stop = context.WithCancel(log.NewContext(ctx, k.logger))
	k.nodeEvents, k.podEvents = make(chan informer.Event[*corev1.Node], 64), make(chan informer.Event[*corev1.Pod], 64)

	nodeLifecycle, nodeErr := loadStages(nodestages.DefaultNodeInit)
	// The stock stage readies only Pending pods. After a power cut, Running ones need it too.
	podReady := strings.Replace(podstages.DefaultPodReady, "- 'Pending'", "- 'Pending'\n      - 'Running'", 1)
	podLifecycle, podErr := loadStages(podReady, podstages.DefaultPodDelete)
	if err := errors.Join(nodeErr, podErr); err != nil {
		return err
	}
	const parallelism = 4
	nodes, err := controllers.NewNodeController(controllers.NodeControllerConfig{
		TypedClient: k.client, Lifecycle: nodeLifecycle, PlayStageParallelism: parallelism, ReadOnlyFunc: k.unpowered,
	})
	if err != nil {
		return err
	}
	pods, err := controllers.NewPodController(controllers.PodControllerConfig{
		TypedClient: k.client, Lifecycle: podLifecycle, PlayStageParallelism: parallelism, ReadOnlyFunc: k.unpowered,
		NodeGetFunc: nodes.Get,
		NodeIP:      loopback, // every pod gets it too, so nothing can dial a made-up address
	})
	if err != nil {
		return err
	}
	return errors.Join(
		nodes.Start(ctx, k.nodeEvents),
		pods.Start(ctx, k.podEvents),
		k.nodes.Watch(ctx, informer.Option{}, k.nodeEvents),
		k.pods.Watch(ctx, informer.Option{FieldSelector: "spec.nodeName!="}, k.podEvents),
	)
}

func loadStages(manifests ...string) (resources.Getter[lifecycle.Lifecycle], error) {
	var stages []*internalversion.Stage
	for _, manifest := range manifests {
		var published v1alpha1.Stage
		if err := yaml.Unmarshal([]byte(manifest), &published); err != nil {
			return nil, err
		}
		v1alpha1.SetObjectDefaults_Stage(&published)
		stage, err := internalversion.ConvertToInternalStage(&published)
		if err != nil {
			return nil, err
		}
		stages = append(stages, stage)
	}
	loaded, err := lifecycle.NewLifecycle(stages)
	return resources.NewStaticGetter(loaded), err
}

func (k *kwok) unpowered(node string) bool {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return !k.powered[node]
}

func (k *kwok) setPower(node string, on bool) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.powered[node] = on
}

// catchUp replays what happened to a node and its pods while it had no power.
func (k *kwok) catchUp(ctx context.Context, node string) error {
	return errors.Join(
		k.nodes.Sync(ctx, informer.Option{FieldSelector: "metadata.name=" + node}, k.nodeEvents),
		k.pods.Sync(ctx, informer.Option{FieldSelector: "spec.nodeName=" + node}, k.podEvents),
	)
}
