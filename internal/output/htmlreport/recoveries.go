package htmlreport

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/shakedown/shakedown/internal/output/prose"
	"github.com/shakedown/shakedown/reports"
)

const shownRecoveries, maxRecoveries = 12, 500

// A toll sums up recoveries.
type toll struct {
	// down counts the workloads that were left with no Ready replica.
	workloads, down int
	lost, returned  int
	after           reports.Seconds
}

func (t toll) plus(r reports.Recovery) toll {
	if r.Lost >= r.Ready {
		t.down++
	}
	return toll{t.workloads + 1, t.down, t.lost + r.Lost, t.returned + r.Returned, max(t.after, r.AfterSeconds)}
}

func tollsOf(recoveries []reports.Recovery) map[string]toll {
	tolls := map[string]toll{}
	for _, each := range recoveries {
		if each.Lost > 0 {
			tolls[each.Step] = tolls[each.Step].plus(each)
		}
	}
	return tolls
}

func (t toll) wait() string { return t.after.Duration().Round(time.Second).String() }

func (t toll) String() string {
	if t.workloads == 0 {
		return ""
	}
	text := fmt.Sprintf("%s hit, %d wholly down; %s lost, ", prose.Counted(t.workloads, "workload"), t.down, prose.Counted(t.lost, "pod"))
	if t.returned == 0 {
		return text + "none back"
	}
	return text + fmt.Sprintf("%d back within %s", t.returned, t.wait())
}

type recovery struct {
	reports.Recovery
	Badge badge
	Wait  gauge
}

// recoveryTable has the worst first, so that the limit hides the mildest.
func recoveryTable(all []reports.Recovery) folded[recovery] {
	hit := slices.DeleteFunc(slices.Clone(all), func(r reports.Recovery) bool { return r.Lost == 0 })
	slices.SortStableFunc(hit, func(a, b reports.Recovery) int {
		return cmp.Or((b.Lost-b.Returned)-(a.Lost-a.Returned), firstIf(a.Lost >= a.Ready, b.Lost >= b.Ready), cmp.Compare(b.AfterSeconds, a.AfterSeconds), b.Lost-a.Lost)
	})
	var longest reports.Seconds
	for _, each := range hit {
		longest = max(longest, each.AfterSeconds)
	}
	var rows []recovery
	for _, each := range hit {
		rows = append(rows, newRecovery(each, fitting(longest)))
	}
	return fold(rows, shownRecoveries, maxRecoveries)
}

func newRecovery(r reports.Recovery, s scale) recovery {
	row := recovery{r, badge{"returns", neutral}, gauge{extent: s.between(0, r.AfterSeconds), Value: toll{}.plus(r).wait(), Tone: neutral}}
	switch {
	case r.Returned < r.Lost:
		row.Badge = badge{"stays short", bad}
		row.Wait.extent, row.Wait.Tone, row.Wait.Never = extent{0, 100}, bad, true
		if row.Wait.Value += ", the rest never"; r.Returned == 0 {
			row.Wait.Value = "never"
		}
	case r.Lost >= r.Ready:
		row.Badge, row.Wait.Tone = badge{"wholly down", caution}, caution
	}
	return row
}
