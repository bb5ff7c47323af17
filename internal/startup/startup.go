// Package startup holds the steps that the kinds of cluster share.
package startup

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/shakedown/shakedown/internal/objects"
)

const poll = 25 * time.Millisecond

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

// Await polls until check succeeds. Past the limit, it returns check's last complaint.
func Await(ctx context.Context, limit time.Duration, what string, check func(context.Context) error) error {
	return AwaitEvery(ctx, poll, limit, what, check)
}

// AwaitEvery is Await at another pace.
func AwaitEvery(ctx context.Context, interval, limit time.Duration, what string, check func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, interval, limit, true, func(ctx context.Context) (bool, error) {
		complaint := check(ctx)
		if ctx.Err() == nil || last == nil {
			last = complaint
		}
		return complaint == nil, nil
	})
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return fmt.Errorf("waited %s for %s: %w", limit, what, last)
	}
}

// FirstToEnd waits for either context to end, and returns its cause.
func FirstToEnd(one, other context.Context) error {
	select {
	case <-one.Done():
		return context.Cause(one)
	case <-other.Done():
		return context.Cause(other)
	}
}

// NodesUsable complains of a node that is not Ready, is cordoned, or has a taint beside the control plane's.
func NodesUsable(ctx context.Context, client kubernetes.Interface, want int) error {
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	if len(nodes.Items) != want {
		return fmt.Errorf("there are %d nodes, not %d", len(nodes.Items), want)
	}
	for _, node := range nodes.Items {
		if !objects.NodeReady(&node) || node.Spec.Unschedulable {
			return fmt.Errorf("%s is not Ready for pods", node.Name)
		}
		for _, taint := range node.Spec.Taints {
			if !strings.HasPrefix(taint.Key, objects.RolePrefix) || taint.Effect != corev1.TaintEffectNoSchedule {
				return fmt.Errorf("%s has the taint %s", node.Name, taint.ToString())
			}
		}
	}
	return nil
}

// Runs reports whether the text of /proc/ID/status shows a process that is neither stopped nor dead.
func Runs(status []byte) bool { return runnable.Match(status) }

var runnable = regexp.MustCompile(`(?m)^State:\s+[RSD]`)
