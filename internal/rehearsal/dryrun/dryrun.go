// Package dryrun asks a real cluster whether it would admit replacement pods, by server-side dry-run creations.
// Policy engines may read any field of a pod, and a snapshot drops most, so only the cluster itself can say.
// The full templates stay in memory: only the API server's refusals leave this package.
package dryrun

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/shakedown/shakedown/internal/kube/kubeconfig"
	"github.com/shakedown/shakedown/reports"
)

const (
	roleFile = "docs/dry-run-role.yaml"
	// requestsPerSecond is low, since each request also calls the cluster's webhooks.
	requestsPerSecond = 20
	requestTimeout    = time.Minute
)

// Ask tries one pod of each ReplicaSet and StatefulSet with replicas, and of each DaemonSet, in the cluster of a context.
// It returns those that were not admitted. The pods are the snapshot's, and show where each DaemonSet runs.
func Ask(ctx context.Context, path, contextName string, pods []*corev1.Pod) ([]reports.DryRun, error) {
	client, err := connect(path, contextName)
	if err != nil {
		return nil, err
	}
	replacements, err := listReplacements(ctx, client.AppsV1(), pods)
	if err != nil {
		return nil, err
	}
	var results []reports.DryRun
	denied := 0
	for _, each := range replacements {
		_, err := client.CoreV1().Pods(each.pod.Namespace).Create(ctx, each.pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		switch outcomeOf(err) {
		case admitted:
		case refused:
			results = append(results, reports.DryRun{Controller: each.controller, Refused: true, Message: err.Error()})
		case notPermitted:
			denied++
			fallthrough
		case unanswered:
			results = append(results, reports.DryRun{Controller: each.controller, Message: err.Error()})
		case failed:
			return nil, fmt.Errorf("trying a pod of %s: %w", each.controller, err)
		}
	}
	if denied > 0 && denied == len(replacements) {
		return nil, fmt.Errorf("a dry run needs the permission to create pods, which %s grants: %s", roleFile, results[0].Message)
	}
	return results, nil
}

func connect(path, contextName string) (kubernetes.Interface, error) {
	config, err := kubeconfig.AsKubectl(path, contextName)
	if err != nil {
		return nil, err
	}
	config.UserAgent, config.Timeout = "shakedown-dry-run", requestTimeout
	config.QPS, config.Burst = requestsPerSecond, 1
	config.WarningHandler = rest.NoWarnings{} // a warning can quote the template
	return kubernetes.NewForConfig(config)
}
