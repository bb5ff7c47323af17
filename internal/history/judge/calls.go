package judge

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/shakedown/shakedown/internal/openstack/keystone"
	"github.com/shakedown/shakedown/reports"
)

// Operator is the caller of what a spec does by hand.
const Operator = "operator"

// CapsuleViolation returns how a virtual kubelet mishandled a capsule, or "": it made a second for one pod,
// or deleted one that it had not made. Once OpenStack is in trouble, its answers prove nothing.
func CapsuleViolation(history reports.History) string {
	var (
		makers  = map[string]string{}
		holding = map[types.UID]string{}
	)
	for _, entry := range history {
		call := entry.Call
		switch {
		case call == nil:
		case call.Trouble != "":
			return ""
		case call.Service != keystone.Zun || call.Object == "" || call.Status == 0 || call.Status >= http.StatusMultipleChoices:
		case call.Method == http.MethodPost && holding[call.Pod] != "":
			return fmt.Sprintf("want one capsule per pod, got a second from %s\npod       %s\ncapsules  %s and %s",
				call.Caller, call.Pod, holding[call.Pod], call.Object)
		case call.Method == http.MethodPost:
			makers[call.Object], holding[call.Pod] = call.Caller, call.Object
		case makers[call.Object] != call.Caller && call.Caller != Operator:
			return fmt.Sprintf("want each instance to leave others' capsules alone, got %s deleting one of %s\ncapsule  %s",
				call.Caller, cmp.Or(makers[call.Object], "unknown origin"), call.Object)
		default:
			maps.DeleteFunc(holding, func(_ types.UID, capsule string) bool { return capsule == call.Object })
		}
	}
	return ""
}

// CloudTrouble returns why OpenStack's part in the history was not the one that was meant, or "".
func CloudTrouble(history reports.History) string {
	var unmet []string
	for _, entry := range history {
		switch call, fault := entry.Call, entry.Fault; {
		case call != nil && call.Trouble != "":
			return "OpenStack is in trouble: " + call.Trouble
		case call != nil:
			unmet = slices.DeleteFunc(unmet, func(name string) bool { return name == call.Fault })
		case fault != nil && fault.Service != "" && fault.Stage == reports.Injecting:
			unmet = append(unmet, fault.Name)
		}
	}
	if len(unmet) > 0 {
		return fmt.Sprintf("the fault had no effect: no call met %q", unmet[0])
	}
	return ""
}
