package model

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

// A reference names an object by name and not by UID, which files that were edited do not keep.
type reference struct {
	// group is empty for Kubernetes' own kinds, in whichever API group they once were.
	group, kind, namespace, name string
}

func (r reference) String() string { return r.kind + "/" + r.namespace + "/" + r.name }

func (r reference) is(kind string) bool { return r.group == "" && r.kind == kind }

func refer(kind string, object metav1.Object) reference {
	return reference{kind: kind, namespace: object.GetNamespace(), name: object.GetName()}
}

func controllerOf(object metav1.Object) (owner reference, found bool) {
	controller := metav1.GetControllerOfNoCopy(object)
	if controller == nil {
		return reference{}, false
	}
	group, _, hasGroup := strings.Cut(controller.APIVersion, "/")
	if !hasGroup || group == "apps" || group == "batch" || group == "extensions" {
		group = ""
	}
	return reference{group, controller.Kind, object.GetNamespace(), controller.Name}, true
}

// owners maps each object that has a controller to it.
type owners map[reference]reference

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

func addOwners[T metav1.Object](index owners, kind string, objects []T) {
	for _, object := range objects {
		if owner, found := controllerOf(object); found {
			index[refer(kind, object)] = owner
		}
	}
}

// top follows the owners as far as the snapshot knows them.
func (o owners) top(object reference) reference {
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
