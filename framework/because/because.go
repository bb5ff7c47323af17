// Package because names the scheduler's reasons for leaving a pod Pending,
// whichever way a release words them.
package because

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/shakedown/shakedown/internal/kube/objects"
)

// A Cause is one reason, and the number of nodes that it must have ruled out.
type Cause struct {
	what    string
	wording *regexp.Regexp
	nodes   int
}

func cause(nodes int, what, wording string) Cause {
	return Cause{what, regexp.MustCompile(`(\d+) ` + wording), nodes}
}

// Tainted means that the nodes have a taint which the pod does not tolerate.
func Tainted(nodes int) Cause { return cause(nodes, "a taint", `node\(s\) had (untolerated )?taint`) }

// Cordoned means that the nodes are unschedulable.
func Cordoned(nodes int) Cause { return cause(nodes, "a cordon", `node\(s\) were unschedulable`) }

// NotSelected means that the nodes do not match the pod's node selector or node affinity.
func NotSelected(nodes int) Cause {
	return cause(nodes, "the selector", `node\(s\) didn't match Pod's node affinity`)
}

// AntiAffinity means that the pod's own anti-affinity keeps it off the nodes.
func AntiAffinity(nodes int) Cause {
	return cause(nodes, "anti-affinity", `node\(s\) didn't match pod anti-affinity rules`)
}

// PortsTaken means that the pod's host port is in use on the nodes.
func PortsTaken(nodes int) Cause {
	return cause(nodes, "a taken port", `node\(s\) didn't have free ports`)
}

// NoCPU means that the nodes have too little CPU left.
func NoCPU(nodes int) Cause { return cause(nodes, "too little CPU", `Insufficient cpu`) }

// FitsNowhere means that the pod has workload.FitNowhere, and that no taint, cordon or selector kept it off the nodes first.
func FitsNowhere(nodes int) Cause {
	return cause(nodes, "a resource that no node has", `Insufficient `+regexp.QuoteMeta(objects.ProbeResource))
}

// Skew means that the pod's topology spread constraints keep it off the nodes.
func Skew(nodes int) Cause {
	return cause(nodes, "topology spread", `node\(s\) didn't match pod topology spread constraints`)
}

// VolumeElsewhere means that the nodes do not match the node affinity of the pod's volume.
func VolumeElsewhere(nodes int) Cause {
	return cause(nodes, volumeElsewhere, `node\(s\) (had volume node affinity conflict|didn't match PersistentVolume's node affinity)`)
}

// NoClaim means that the pod's claim does not exist. The scheduler then looks at no node.
func NoClaim(name string) Cause {
	return Cause{"the missing claim " + name, regexp.MustCompile(`persistentvolumeclaim "` + regexp.QuoteMeta(name) + `" not found`), uncounted}
}

const (
	uncounted       = -1
	volumeElsewhere = "a volume node affinity conflict"
)

var volumeNodeNotNamed = regexp.MustCompile(`didn't satisfy plugin\(s\) \[[^]]*VolumeBinding[^]]*\] simultaneously`)

// Explains reports whether the scheduler's message gives this cause for exactly that many nodes.
func (c Cause) Explains(message string) bool {
	// Preemption appends a tally of its own.
	message, _, _ = strings.Cut(message, "preemption:")
	// Some releases pick a local volume's node ahead of all others, as they do the nodes that a pod names.
	if c.what == volumeElsewhere && volumeNodeNotNamed.MatchString(message) {
		return true
	}
	if c.nodes == uncounted {
		return c.wording.MatchString(message)
	}
	total := 0
	for _, match := range c.wording.FindAllStringSubmatch(message, -1) {
		count, _ := strconv.Atoi(match[1])
		total += count
	}
	return total == c.nodes
}

func (c Cause) String() string {
	switch c.nodes {
	case uncounted:
		return c.what
	case 1:
		return c.what + " on 1 node"
	default:
		return fmt.Sprintf("%s on %d nodes", c.what, c.nodes)
	}
}
