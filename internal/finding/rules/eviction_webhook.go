package rules

import (
	"fmt"
	"slices"

	"github.com/shakedown/shakedown/internal/finding"
	"github.com/shakedown/shakedown/internal/finding/replay"
	"github.com/shakedown/shakedown/reports"
)

// evictionWebhook reports a webhook that would be asked about an eviction, since its answer is not known.
func evictionWebhook(j *judge, entry reports.Entry) {
	if !did(entry, reports.Drain) {
		return
	}
	pods := j.Pods(entry.Action.Pods...)
	for _, hook := range j.Webhooks {
		if !slices.ContainsFunc(pods, func(pod *replay.Pod) bool { return slices.Contains(hook.EvictionsIn, pod.Namespace) }) {
			continue
		}
		j.found.Add(finding.Draft{
			Code:    finding.Unmodelled,
			Object:  hook.Configuration,
			Nodes:   []string{entry.Action.Target},
			Message: fmt.Sprintf("the webhook %s is asked about evictions, and may refuse or delay them; the twin calls no webhook", hook.Name),
			Fix:     "find out from its documentation which evictions it refuses, and waive the finding",
		})
	}
}
