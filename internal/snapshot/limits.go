package snapshot

import "fmt"

// The limits on input. docs/snapshots.md states them.
const (
	maxNodes   = 10_000
	maxPods    = 300_000
	maxObjects = 2_000_000 // of every kind, with the unknown and the repeated

	maxFileBytes   int64 = 8 << 30 // after gunzip
	maxObjectBytes       = 8 << 20 // etcd stores 1.5 MiB by default
	maxParts             = 100_000 // mappings in one object, since a "{}" can become a struct of 400 bytes
	maxDepth             = 200
	maxAliasBytes        = 32 << 20  // what the aliases of one YAML file expand to
	maxHeldBytes         = 512 << 20 // items that wait for their list to name their kind

	// A cluster shrinks some 10 to 100 times, and a gzip bomb 1,000 times.
	maxGzipRatio      = 300
	gzipRatioFromByte = 16 << 20
)

var (
	errFileTooLarge   = fmt.Errorf("the file is over the limit of %d GiB", maxFileBytes>>30)
	errObjectTooLarge = fmt.Errorf("the object is over the limit of %d MiB", maxObjectBytes>>20)
	errTooManyParts   = fmt.Errorf("the object is over the limit of %d mappings", maxParts)
	errTooDeep        = fmt.Errorf("the nesting is over the limit of %d levels", maxDepth)
	errAliases        = fmt.Errorf("YAML anchors and aliases are over the limit of %d MiB", maxAliasBytes>>20)
	errHeldTooMuch    = fmt.Errorf(`items with no kind are over the limit of %d MiB: put the list's "kind" before its "items"`, maxHeldBytes>>20)
	errGzipRatio      = fmt.Errorf("it unpacks to over the limit of %d times its size: gunzip it first if it is a real cluster", maxGzipRatio)
	errTooManyObjects = fmt.Errorf("the input is over the limit of %d objects", maxObjects)
	errTooManyNodes   = fmt.Errorf("the cluster is over the limit of %d nodes", maxNodes)
	errTooManyPods    = fmt.Errorf("the cluster is over the limit of %d pods", maxPods)
)
