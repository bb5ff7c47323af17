package rehearsal

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestADryRunNeedsARealCluster(t *testing.T) {
	options := Options{Snapshots: []string{"cluster.yaml"}, DryRunReplacements: true}
	NewWithT(t).Expect(options.check()).To(MatchError(ContainSubstring("name one with --context")))
}
