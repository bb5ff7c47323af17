package finding_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/reports"
)

const (
	web, db = "Deployment/shop/web", "StatefulSet/shop/db"
	lastDay = "2027-03-31"
)

var today = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

func found(code finding.Code, object string, caused ...reports.Finding) reports.Finding {
	return reports.Finding{Code: string(code), Severity: code.Severity(), Object: object, Particulars: &reports.Particulars{Caused: caused}}
}

func waiver(code finding.Code, object, expires string) reports.Waiver {
	return reports.Waiver{Code: string(code), Object: object, Reason: "known", Expires: expires}
}

func played(findings ...reports.Finding) *reports.Report {
	return &reports.Report{Findings: findings, Rehearsal: &reports.Rehearsal{Steps: []string{"a"}, Repeats: 1, FailOn: finding.Blocker}}
}

func failingOnRisk(report *reports.Report) *reports.Report {
	report.Rehearsal.FailOn = finding.Risk
	return report
}

func judged(report *reports.Report, waivers ...reports.Waiver) *reports.Report {
	finding.Judge(report, waivers, today)
	return report
}

func TestTheWorstUnwaivedFindingDecides(t *testing.T) {
	for name, c := range map[string]struct {
		report *reports.Report
		want   reports.Verdict
	}{
		"nothing":                 {judged(played()), reports.Pass},
		"a risk":                  {judged(played(found(finding.Outage, web))), reports.Pass},
		"a risk that fails":       {judged(failingOnRisk(played(found(finding.Outage, web)))), reports.Fail},
		"an unknown":              {judged(failingOnRisk(played(found(finding.Unmodelled, web)))), reports.Inconclusive},
		"a blocker among them":    {judged(played(found(finding.Unmodelled, web), found(finding.NeverReturns, db), found(finding.Unmodelled, db))), reports.Fail},
		"a waived blocker":        {judged(played(found(finding.NeverReturns, db)), waiver(finding.NeverReturns, db, lastDay)), reports.Pass},
		"a waived unknown":        {judged(played(found(finding.Unmodelled, db)), waiver(finding.Unmodelled, db, lastDay)), reports.Pass},
		"another code's waiver":   {judged(played(found(finding.NeverReturns, db)), waiver(finding.Outage, db, lastDay)), reports.Fail},
		"a waiver with no date":   {judged(played(found(finding.NeverReturns, db)), waiver(finding.NeverReturns, db, "never")), reports.Fail},
		"a severity we never had": {judged(played(reports.Finding{Severity: "grave"})), reports.Inconclusive},
	} {
		NewWithT(t).Expect(c.report.Verdict).To(Equal(c.want), name)
	}
}

func TestWhatWasNotPlayedToItsEndIsNoPass(t *testing.T) {
	for name, spoil := range map[string]func(*reports.Report){
		"a problem":    func(r *reports.Report) { r.Problems = []string{"etcd died"} },
		"interrupted":  func(r *reports.Report) { r.Interrupted = true },
		"no repeat":    func(r *reports.Report) { r.Rehearsal.Repeats = 0 },
		"no step":      func(r *reports.Report) { r.Rehearsal.Steps = nil },
		"no rehearsal": func(r *reports.Report) { r.Rehearsal = nil },
	} {
		report := played(found(finding.DrainStalls, db))
		spoil(report)
		NewWithT(t).Expect(judged(report).Verdict).To(Equal(reports.Fail), name)
		NewWithT(t).Expect(judged(report, waiver(finding.DrainStalls, db, lastDay)).Verdict).To(Equal(reports.Inconclusive), name)
	}
}

func TestOnlyAStarIsSpecialInAPattern(t *testing.T) {
	for pattern, want := range map[string]bool{
		web: true, "*": true, "**": true, "Deployment/*": true, "*/shop/*": true, "*web": true, web + "*": true, "D*o*o*b": true,
		"": false, "Deployment/shop": false, "shop/*": false, "*/shop": false, "deployment/*": false, "*/shop/we?": false,
		"*/shop/w.b": false, "*/shop/[w]eb": false, web + "*web": false, "*web*shop*": false, "*cart*web": false, "x*shop*": false,
	} {
		report := judged(played(found(finding.Outage, web)), waiver(finding.Outage, pattern, lastDay))
		NewWithT(t).Expect(report.Findings[0].Waiver != nil).To(Equal(want), pattern)
	}
}

func TestAWaiverHoldsThroughItsLastDayInUTC(t *testing.T) {
	for moment, want := range map[string]reports.Verdict{
		"2027-03-31T23:59:59Z": reports.Pass, "2027-04-01T08:00:00+09:00": reports.Pass,
		"2027-04-01T00:00:00Z": reports.Fail, "2027-03-31T17:00:00-08:00": reports.Fail,
	} {
		now, err := time.Parse(time.RFC3339, moment)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		report := played(found(finding.DrainStalls, db))
		finding.Judge(report, []reports.Waiver{waiver(finding.DrainStalls, db, lastDay)}, now)
		NewWithT(t).Expect(report.Verdict).To(Equal(want), moment)
	}
}

func TestAStallIsWaivedOnlyWithWhatItCaused(t *testing.T) {
	stall := func(caused finding.Code) *reports.Report {
		return played(found(finding.DrainStalls, db, found(caused, web)))
	}
	g, ofStall := NewWithT(t), waiver(finding.DrainStalls, db, lastDay)
	g.Expect(judged(stall(finding.Outage), ofStall).Verdict).To(Equal(reports.Pass))
	for code, report := range map[finding.Code]*reports.Report{
		finding.NeverReturns: stall(finding.NeverReturns),
		finding.Unmodelled:   stall(finding.Unmodelled),
		finding.Outage:       failingOnRisk(stall(finding.Outage)),
	} {
		g.Expect(judged(report, ofStall).Verdict).To(Equal(reports.Fail), string(code))
		g.Expect(report.Rehearsal.WaiverNotes).To(ConsistOf("drain-stalls " + db + " is not waived, because what forcing past it caused is not: " + string(code) + " " + web))

		g.Expect(judged(report, ofStall, waiver(code, web, lastDay)).Verdict).To(Equal(reports.Pass), string(code))
		g.Expect(report.Rehearsal.WaiverNotes).To(BeEmpty())

		finding.JudgeAsRecorded(report, finding.RecordedWaivers(report.Findings), today)
		g.Expect(report.Verdict).To(Equal(reports.Pass), string(code))
	}
	deep := played(found(finding.DrainStalls, db, found(finding.Outage, web, found(finding.NeverReturns, web))))
	g.Expect(judged(deep, ofStall).Verdict).To(Equal(reports.Fail))
}

func TestAWaiverThatDoesNotApplyIsSaidOnce(t *testing.T) {
	g, report := NewWithT(t), played(found(finding.Outage, web), found(finding.Outage, db))
	expired, idle := waiver(finding.Outage, "*", "2027-02-28"), waiver(finding.DataLoss, db, "2020-01-01")
	want := []string{"the waiver of outage for * has expired: its last day was 2027-02-28", "the waiver of data-loss for " + db + " matches no finding"}
	for range 2 {
		g.Expect(judged(report, expired, idle, idle, waiver(finding.Outage, web, lastDay)).Rehearsal.WaiverNotes).To(Equal(want))
	}
	finding.JudgeAsRecorded(report, finding.RecordedWaivers(report.Findings), today)
	g.Expect(report.Rehearsal.WaiverNotes).To(Equal(want))
}

func TestRecordedWaiversLastAsLongAsTheFileWouldHave(t *testing.T) {
	g := NewWithT(t)
	report := judged(played(found(finding.DrainStalls, db)),
		waiver(finding.DrainStalls, db, lastDay), waiver(finding.DrainStalls, "*", "2027-04-30"), waiver(finding.DrainStalls, "S*", lastDay))
	finding.JudgeAsRecorded(report, finding.RecordedWaivers(report.Findings), today.AddDate(0, 1, 0))
	g.Expect(report.Verdict).To(Equal(reports.Pass))
	finding.JudgeAsRecorded(report, finding.RecordedWaivers(report.Findings), today.AddDate(0, 2, 0))
	g.Expect(report.Verdict).To(Equal(reports.Fail))
	g.Expect(report.Rehearsal.WaiverNotes).To(ConsistOf(HaveSuffix("its last day was 2027-04-30")))
}
