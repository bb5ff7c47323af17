package placement

import (
	"fmt"

	"github.com/onsi/gomega"
)

// A rule is a Gomega matcher for a Placement.
type rule struct {
	want  string
	holds func(Placement) bool
	// broken, if set, is true of what waiting cannot fix: a binding is never taken back.
	broken func(Placement) bool
}

func (r rule) Match(actual any) (bool, error) {
	placement, ok := actual.(Placement)
	if !ok {
		return false, fmt.Errorf("want a Placement, got %T", actual)
	}
	holds := r.holds(placement)
	if !holds && r.final(placement) {
		return false, gomega.StopTrying(r.FailureMessage(placement))
	}
	return holds, nil
}

// final lets Eventually fail on evidence instead of a timeout.
func (r rule) final(placement Placement) bool {
	surplus := len(placement.Pods) > placement.Replicas // and so about to go
	return !surplus && (placement.settled() || r.broken != nil && r.broken(placement))
}

func (r rule) FailureMessage(actual any) string {
	return fmt.Sprintf("want %s, got %s", r.want, actual)
}

func (r rule) NegatedFailureMessage(actual any) string {
	return fmt.Sprintf("want anything but %s, got %s", r.want, actual)
}
