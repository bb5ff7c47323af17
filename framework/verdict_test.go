package framework

import (
	"testing"

	"github.com/onsi/ginkgo/v2/types"
	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/reports"
)

func TestOnlyAnUndoubtedEndIsAPassOrAFailure(t *testing.T) {
	for _, c := range []struct {
		state                 types.SpecState
		premise, inconclusive string
		verdict               reports.Verdict
		reason                string
	}{
		{types.SpecStatePassed, "", "", reports.Pass, ""},
		{types.SpecStatePassed, "", "a node flapped", reports.Inconclusive, "a node flapped"},
		{types.SpecStateFailed, "", "", reports.Fail, "want 1"},
		{types.SpecStateFailed, "set-up failed: ", "", reports.Inconclusive, "set-up failed: want 1"},
		{types.SpecStateFailed, "", "etcd died", reports.Inconclusive, "etcd died"},
		{types.SpecStatePanicked, "", "", reports.Inconclusive, "the spec panicked: want 1\n"},
		{types.SpecStateSkipped, "", "", reports.Skipped, "want 1"},
	} {
		outcome := types.SpecReport{State: c.state, Failure: types.Failure{Message: "Timed out after 1.5s.\nwant 1"}}
		verdict, reason := decide(outcome, c.premise, c.inconclusive)
		NewWithT(t).Expect(verdict).To(Equal(c.verdict), "%+v", c)
		NewWithT(t).Expect(reason).To(Equal(c.reason), "%+v", c)
	}
}
