package rehearsal

import (
	"bytes"
	"io"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/output/console"
	"github.com/shakedown/shakedown/internal/rehearsal/model"
	"github.com/shakedown/shakedown/internal/snapshot"
	"github.com/shakedown/shakedown/internal/testsupport/sample"
)

// rehearsalOf has its model and its steps, and no twin.
func rehearsalOf(t *testing.T, cluster *sample.Cluster, options Options) *rehearsal {
	t.Helper()
	g, r := NewWithT(t), newRehearsal(options, console.New(io.Discard))
	var err error
	r.source, err = snapshot.Read(t.Context(), []string{"-"}, bytes.NewReader(cluster.JSON()))
	g.Expect(err).NotTo(HaveOccurred())
	r.model, err = model.Build(r.source)
	g.Expect(err).NotTo(HaveOccurred())
	r.steps, err = options.steps(r.model.Nodes)
	g.Expect(err).NotTo(HaveOccurred())
	return r
}
