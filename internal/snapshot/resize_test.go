package snapshot

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestResizedReadsWhatIsKept(t *testing.T) {
	const deleted = `deletionTimestamp: "2026-01-01T00:00:00Z"`
	for fields, want := range map[string]bool{
		"}":                               false,
		"generation: 1}":                  false,
		"generation: 2}":                  true,
		"generation: 2, " + deleted + "}": false,
		"generation: 3, " + deleted + "}": true,
		"generation: 2, managedFields: [{manager: kubectl-debug, subresource: ephemeralcontainers}]}": false,
		"managedFields: [{manager: kubelet}, {manager: vpa, subresource: resize}]}":                   true,
		"}, status: {conditions: [{type: PodResizePending}]}":                                         true,
		"}, status: {conditions: [{type: PodResizeInProgress}]}":                                      true,
		"}, status: {resize: Deferred}":                                                               true,
	} {
		s := readBack(t, besideANode(t, "{apiVersion: v1, kind: Pod, metadata: {name: a, "+fields+"}"))
		NewWithT(t).Expect(Resized(s.Pods[0])).To(Equal(want), fields)
	}
}
