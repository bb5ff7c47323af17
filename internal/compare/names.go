package compare

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/shakedown/shakedown/internal/output/prose"
)

func some(names []string) string { return prose.First(5, names) }

// without returns the names that are not among the others.
func without(names, others []string) []string {
	excluded := sets.New(others...)
	return slices.DeleteFunc(slices.Clone(names), excluded.Has)
}
