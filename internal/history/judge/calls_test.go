package judge

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/shakedown/shakedown/internal/openstack/keystone"
	"github.com/shakedown/shakedown/reports"
)

func created(caller, capsule string, pod types.UID) reports.Entry {
	return reports.Entry{
		Call: &reports.Call{Caller: caller, Service: keystone.Zun, Method: http.MethodPost, Status: http.StatusAccepted, Object: capsule, Pod: pod},
	}
}

func deleted(caller, capsule string, status int) reports.Entry {
	return reports.Entry{Call: &reports.Call{Caller: caller, Service: keystone.Zun, Method: http.MethodDelete, Status: status, Object: capsule}}
}

var troubled = reports.Entry{Call: &reports.Call{Trouble: "Zun answered 500"}}

func TestABreachIsASecondCapsuleOrAnothersDeletion(t *testing.T) {
	first := created("v1", "one", "web")
	for name, c := range map[string]struct {
		history reports.History
		want    string
	}{
		"its own life cycle":       {reports.History{first, created("v2", "two", "db"), deleted("v1", "one", 204), deleted("v1", "one", 204)}, "^$"},
		"a retry after a deletion": {reports.History{first, deleted("v1", "one", 204), created("v1", "two", "web")}, "^$"},
		"a second capsule":         {reports.History{first, created("v1", "two", "web")}, "got a second from v1"},
		"after a failed deletion":  {reports.History{first, deleted("v1", "one", 503), created("v1", "two", "web")}, "got a second from v1"},
		"a neighbour's":            {reports.History{first, deleted("v2", "one", 204)}, "v2 deleting one of v1"},
		"a stranger's":             {reports.History{deleted("v1", "theirs", 204)}, "one of unknown origin"},
		"one that we never heard":  {reports.History{troubled, deleted("v1", "one", 204)}, "^$"},
	} {
		NewWithT(t).Expect(CapsuleViolation(c.history)).To(MatchRegexp(c.want), name)
	}
}

func TestOpenStacksOwnTroubleAndAnUnfeltFaultAreDoubts(t *testing.T) {
	g := NewWithT(t)
	injected := reports.Entry{Fault: &reports.Fault{Name: "Zun fails", Service: keystone.Zun, Stage: reports.Injecting}}
	felt := reports.Entry{Call: &reports.Call{Status: http.StatusServiceUnavailable, Fault: "Zun fails"}}
	g.Expect(CloudTrouble(reports.History{injected, felt})).To(BeEmpty())
	g.Expect(CloudTrouble(reports.History{felt, injected, created("v1", "one", "web")})).To(HavePrefix("the fault had no effect"))
	g.Expect(CloudTrouble(reports.History{injected, troubled})).To(Equal("OpenStack is in trouble: Zun answered 500"))
}
