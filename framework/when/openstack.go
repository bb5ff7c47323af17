package when

import (
	"fmt"
	"net/http"

	"github.com/shakedown/shakedown/fault"
	"github.com/shakedown/shakedown/reports"
)

// CallAffected is the first call to OpenStack that the fault affects.
func CallAffected(f fault.Fault) Moment {
	return first(fmt.Sprintf("a call meets %q", f), func(entry reports.Entry) bool { return entry.Call != nil && entry.Call.Fault == f.String() })
}

// Joined is when the node first exists.
func Joined(node string) Moment {
	return first(node+" joins", func(entry reports.Entry) bool { return entry.Node != nil && entry.Node.Name == node })
}

// CapsuleDeleted is when a virtual kubelet has first asked Zun to delete the capsule with that id.
func CapsuleDeleted(id string) Moment {
	return first("the capsule "+id+" is deleted", func(entry reports.Entry) bool {
		call := entry.Call
		return call != nil && call.Method == http.MethodDelete && call.Object == id && call.Status == http.StatusNoContent
	})
}
