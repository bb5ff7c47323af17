package compare

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// maxNames is how many nodes or specs a sentence names.
const maxNames = 5

// without returns the names that are not among the others.
func without(names, others []string) []string {
	excluded := sets.New(others...)
	return slices.DeleteFunc(slices.Clone(names), excluded.Has)
}
