package model

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/snapshot"
)

// The kinds that own pods.
const (
	deployment  = "Deployment"
	replicaSet  = "ReplicaSet"
	statefulSet = "StatefulSet"
	daemonSet   = "DaemonSet"
	job         = "Job"
	cronJob     = "CronJob"
)

// owners maps each object that has a controller to it.
type owners map[objects.Reference]objects.Reference

func indexOwners(source *snapshot.Snapshot) owners {
	index := owners{}
	addOwners(index, deployment, source.Deployments)
	addOwners(index, replicaSet, source.ReplicaSets)
	addOwners(index, statefulSet, source.StatefulSets)
	addOwners(index, daemonSet, source.DaemonSets)
	addOwners(index, job, source.Jobs)
	addOwners(index, cronJob, source.CronJobs)
	return index
}

func addOwners[T metav1.Object](index owners, kind string, owned []T) {
	for _, object := range owned {
		if owner, found := objects.ControllerOf(object); found {
			index[objects.Refer(kind, object)] = owner
		}
	}
}

// top follows the owners as far as the snapshot knows them.
func (o owners) top(object objects.Reference) objects.Reference {
	const deepest = 8 // a cycle must end too
	for range deepest {
		owner, found := o[object]
		if !found {
			break
		}
		object = owner
	}
	return object
}
