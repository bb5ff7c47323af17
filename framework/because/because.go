// Package because names the scheduler's reasons for leaving a pod Pending,
// whichever way a release words them.
package because

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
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

// Explains reports whether the scheduler's message gives this cause for exactly that many nodes.
func (c Cause) Explains(message string) bool {
	// Preemption appends a tally of its own.
	message, _, _ = strings.Cut(message, "preemption:")
	total := 0
	for _, match := range c.wording.FindAllStringSubmatch(message, -1) {
		count, _ := strconv.Atoi(match[1])
		total += count
	}
	return total == c.nodes
}

func (c Cause) String() string {
	if c.nodes == 1 {
		return c.what + " on 1 node"
	}
	return fmt.Sprintf("%s on %d nodes", c.what, c.nodes)
}
