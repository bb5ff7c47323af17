package console

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/shakedown/shakedown/reports"
)

const maxRows = 10

// A toll sums up recoveries.
type toll struct {
	step string
	// down counts the workloads that were left with no Ready replica.
	workloads, down int
	lost, returned  int
	after           reports.Seconds
}

func (t toll) plus(r reports.Recovery) toll {
	t.step = r.Step
	t.workloads++
	if r.Lost >= r.Ready {
		t.down++
	}
	t.lost += r.Lost
	t.returned += r.Returned
	t.after = max(t.after, r.AfterSeconds)
	return t
}

func worstFirst(a, b toll) int {
	return cmp.Or((b.lost-b.returned)-(a.lost-a.returned), b.down-a.down, cmp.Compare(b.after, a.after), b.lost-a.lost)
}

func (t toll) wait() string {
	if t.returned == 0 {
		return "never"
	}
	return t.after.Duration().Round(time.Second).String()
}

// recoveries returns a table of the steps, and one of the workloads. The worst come first, so that the cap hides the mildest.
func recoveries(all []reports.Recovery) []string {
	hit := slices.DeleteFunc(slices.Clone(all), func(r reports.Recovery) bool { return r.Lost == 0 })
	if len(hit) == 0 {
		return nil
	}
	return []string{
		cappedTable("LOSS OF\tWORKLOADS HIT\tWHOLLY DOWN\tPODS LOST\tRETURN\tLAST AFTER", stepRows(hit)),
		cappedTable("WORKLOAD\tLOSS OF\tPODS LOST\tRETURN\tAFTER", workloadRows(hit)) + "Times follow from the cluster's timers; start-up comes on top.\n",
	}
}

func stepRows(hit []reports.Recovery) []string {
	var tolls []toll
	places := map[string]int{}
	for _, each := range hit {
		if _, known := places[each.Step]; !known {
			places[each.Step] = len(tolls)
			tolls = append(tolls, toll{})
		}
		tolls[places[each.Step]] = tolls[places[each.Step]].plus(each)
	}
	slices.SortStableFunc(tolls, worstFirst)
	var rows []string
	for _, t := range tolls {
		rows = append(rows, fmt.Sprintf("%s\t%d\t%d\t%d\t%d\t%s", oneLine(t.step), t.workloads, t.down, t.lost, t.returned, t.wait()))
	}
	return rows
}

func workloadRows(hit []reports.Recovery) []string {
	var rows []string
	for _, r := range slices.SortedStableFunc(slices.Values(hit), func(a, b reports.Recovery) int { return worstFirst(toll{}.plus(a), toll{}.plus(b)) }) {
		rows = append(rows, fmt.Sprintf("%s\t%s\t%d of %d\t%d\t%s", oneLine(r.Object), oneLine(r.Step), r.Lost, r.Ready, r.Returned, toll{}.plus(r).wait()))
	}
	return rows
}

func cappedTable(header string, rows []string) string {
	return table(append([]string{header}, capped(rows, maxRows)...))
}
