package runner

import "github.com/shakedown/shakedown/reports"

// The exit codes. Scripts depend on them.
const (
	ExitPassed       = 0
	ExitFailed       = 1
	ExitBadInput     = 2
	ExitInconclusive = 3
	ExitLeftovers    = 4
	ExitInterrupted  = 130
)

// ExitCode is that of a run or rehearsal with the report.
func ExitCode(report reports.Report) int {
	switch {
	case len(report.Leftovers) > 0:
		return ExitLeftovers
	case report.Interrupted:
		return ExitInterrupted
	case report.Verdict == reports.Pass:
		return ExitPassed
	case report.Verdict == reports.Fail:
		return ExitFailed
	default:
		return ExitInconclusive
	}
}
