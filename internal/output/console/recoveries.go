package console

import (
	"fmt"

	"github.com/shakedown/shakedown/internal/output/view"
	"github.com/shakedown/shakedown/reports"
)

const maxRows = 10

// recoveries returns a table of the steps, and one of the workloads.
func recoveries(all []reports.Recovery) []string {
	steps := []string{"LOSS OF\tWORKLOADS HIT\tWHOLLY DOWN\tPODS LOST\tRETURN\tLAST AFTER"}
	for _, l := range view.LossesByStep(all) {
		steps = append(steps, fmt.Sprintf("%s\t%d\t%d\t%d\t%d\t%s", oneLine(l.Step), l.Workloads, l.Down, l.Lost, l.Returned, l.Wait()))
	}
	workloads := []string{"WORKLOAD\tLOSS OF\tPODS LOST\tRETURN\tAFTER"}
	for _, r := range view.Affected(all) {
		row := fmt.Sprintf("%s\t%s\t%d of %d\t%d\t%s", oneLine(r.Object), oneLine(r.Step), r.Lost, r.Ready, r.Returned, view.LossOf(r).Wait())
		workloads = append(workloads, row)
	}
	if len(workloads) == 1 {
		return nil
	}
	return []string{
		table(firstLines(1+maxRows, steps)),
		table(firstLines(1+maxRows, workloads)) + "Times follow from the cluster's timers; start-up comes on top.\n",
	}
}
