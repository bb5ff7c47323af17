package kubeconfig

import (
	"fmt"
	"maps"
	"slices"
)

// Names returns those of the contexts in the file, or if none is named, in those that kubectl reads.
func Names(path string) ([]string, error) {
	loaded, err := rules(path).Load()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return slices.Sorted(maps.Keys(loaded.Contexts)), nil
}
