package compare

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// labelled is empty if the text is.
func labelled(label, text string) string {
	if text == "" {
		return ""
	}
	return label + ": " + text
}

// some names the first few.
func some(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", some(names[:most]), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// without returns the names that are not among the others.
func without(names, others []string) []string {
	excluded := sets.New(others...)
	return slices.DeleteFunc(slices.Clone(names), excluded.Has)
}
