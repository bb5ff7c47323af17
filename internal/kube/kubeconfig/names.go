package kubeconfig

import (
	"maps"
	"slices"
)

// Names returns those of the contexts in the file, or if none is named, in those that kubectl reads.
func Names(path string) ([]string, error) {
	loaded, err := read(rules(path))
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(loaded.Contexts)), nil
}
