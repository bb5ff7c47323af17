package finding

import "github.com/shakedown/shakedown/reports"

// A Bearing is what a finding does to the verdict.
type Bearing int

// The bearings, from the gravest.
const (
	RulesOut Bearing = iota
	LeavesInDoubt
	Allows
	Waived
)

// BearingOf takes the rehearsal's --fail-on. A severity that we do not know is no pass.
func BearingOf(f reports.Finding, failOn string) Bearing {
	switch {
	case f.Particulars != nil && f.Waiver != nil:
		return Waived
	case f.Severity == Blocker, f.Severity == Risk && failOn == Risk:
		return RulesOut
	case f.Severity == Risk:
		return Allows
	default:
		return LeavesInDoubt
	}
}
