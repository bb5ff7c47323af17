package finding

import "github.com/shakedown/shakedown/reports"

// A Effect is what a finding does to the verdict.
type Effect int

// The bearings, from the gravest.
const (
	Fails Effect = iota
	MakesInconclusive
	Allows
	Waived
)

// EffectOf takes the rehearsal's --fail-on. A severity that we do not know is no pass.
func EffectOf(f reports.Finding, failOn string) Effect {
	switch {
	case f.Particulars != nil && f.Waiver != nil:
		return Waived
	case f.Severity == Blocker, f.Severity == Risk && failOn == Risk:
		return Fails
	case f.Severity == Risk:
		return Allows
	default:
		return MakesInconclusive
	}
}
