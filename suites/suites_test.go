package suites_test

import (
	"testing"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/shakedown/shakedown/framework"
	"github.com/shakedown/shakedown/internal/testsupport/tier"
	_ "github.com/shakedown/shakedown/suites"
)

func TestSuites(t *testing.T) {
	tier.Integration(t)
	framework.RunSuite(t)
}

// Ginkgo passes a suite whose specs all skip.
var _ = ginkgo.ReportAfterSuite("at least one spec ran", func(report ginkgo.Report) {
	specs := report.SpecReports.WithLeafNodeType(types.NodeTypeIt)
	if report.SuiteSucceeded && specs.CountWithState(types.SpecStatePassed) == 0 {
		ginkgo.Fail("every spec was skipped, so nothing was checked")
	}
})
