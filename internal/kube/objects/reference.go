package objects

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Reference names an object by name and not by UID, which files that were edited do not keep.
type Reference struct {
	// Group is empty for Kubernetes' own kinds, in whichever API group they once were.
	Group, Kind, Namespace, Name string
}

// Refer returns the reference to an object of one of Kubernetes' own kinds.
func Refer(kind string, object metav1.Object) Reference {
	return Reference{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}
}

// ControllerOf returns the reference to the object's controller.
func ControllerOf(object metav1.Object) (_ Reference, found bool) {
	controller := metav1.GetControllerOfNoCopy(object)
	if controller == nil {
		return Reference{}, false
	}
	group, _, hasGroup := strings.Cut(controller.APIVersion, "/")
	if !hasGroup || group == "apps" || group == "batch" || group == "extensions" {
		group = ""
	}
	return Reference{group, controller.Kind, object.GetNamespace(), controller.Name}, true
}

// Is reports whether the object is of that one of Kubernetes' own kinds.
func (r Reference) Is(kind string) bool { return r.Group == "" && r.Kind == kind }

// String is Kind/namespace/name.
func (r Reference) String() string { return r.Kind + "/" + r.Namespace + "/" + r.Name }

// ID is like String, but tells a custom resource from another kind of the same name.
func (r Reference) ID() string {
	if r.Group != "" {
		r.Kind += "." + r.Group
	}
	return r.String()
}
