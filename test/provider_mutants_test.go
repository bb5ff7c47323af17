//go:build linux

package test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// An edit breaks one line of a source file. The product has no switch for misbehaving.
type edit struct{ file, old, broken string }

// buildWith compiles the binary with the edits laid over its source.
func buildWith(t *testing.T, edits []edit) string {
	t.Helper()
	g, folder := NewWithT(t), t.TempDir()
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for n, e := range edits {
		path, _ := filepath.Abs(filepath.Join("..", e.file))
		source, err := os.ReadFile(cmp.Or(overlay.Replace[path], path))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(strings.Count(string(source), e.old)).To(Equal(1), "want %q once in %s", e.old, e.file)
		overlay.Replace[path] = filepath.Join(folder, fmt.Sprint(n))
		g.Expect(os.WriteFile(overlay.Replace[path], []byte(strings.Replace(string(source), e.old, e.broken, 1)), 0o644)).To(Succeed())
	}
	text, _ := json.Marshal(overlay)
	overlayFile, broken := filepath.Join(folder, "overlay.json"), filepath.Join(folder, "shakedown")
	g.Expect(os.WriteFile(overlayFile, text, 0o644)).To(Succeed())
	output, err := exec.CommandContext(t.Context(), "go", "build", "-overlay", overlayFile, "-ldflags", "-s -w", "-o", broken, mainPackage).CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", output)
	return broken
}

func TestEverySpecAboutADutyFailsOnAProviderThatNeglectsIt(t *testing.T) {
	const trespass = "want each instance to leave others' capsules alone, got virtual-"
	for name, c := range map[string]struct {
		edits []edit
		mutant
	}{
		"no owner filter": {
			[]edit{{"internal/openstack/virtualkubelet/sync.go", "capsule.Owner.Node != p.options.Node", "false"}},
			mutant{caught: map[string]string{
				"virtual/instance-restart": trespass,
				"virtual/instance-down":    trespass,
				"virtual/more-instances":   trespass,
			}, unrelated: []string{"virtual/one-instance", "virtual/capsule-per-pod"}},
		},
		"a create that is not idempotent": {
			[]edit{{"internal/openstack/virtualkubelet/pod.go", "p.options.Zone, volumes))", "p.options.Zone, volumes))\n" +
				"if err != nil { capsule, err = p.zun.Create(ctx, translate(resolved, owner, p.options.Zone, volumes)) }"}},
			mutant{caught: map[string]string{"virtual/zun-outage": "want one capsule per pod, got a second"}, unrelated: []string{"virtual/instance-restart"}},
		},
		"the slips of the old provider": {
			[]edit{
				{"internal/openstack/keystone/credentials.go", `auth.AllowReauth = auth.TokenID == ""`, ""},
				{"internal/openstack/virtualkubelet/translate.go", "Zone:     zone,", ""},
				{"internal/openstack/virtualkubelet/translate.go", "if !inCinder {", "if !inCinder || true {"},
				{"internal/openstack/virtualkubelet/pod.go", `p.setStatus(ctx, pod, failed(pod, obstacle{reasonLost, "the capsule is no longer in Zun"}))`, ""},
				{"internal/openstack/virtualkubelet/pod.go", "pod.DeletionTimestamp != nil && capsule == nil", "pod.DeletionTimestamp != nil"},
				{"internal/openstack/virtualkubelet/sync.go", "p.deletions.Due(unwanted)", "unwanted[:0]"},
			},
			mutant{caught: map[string]string{
				"virtual/token-expiry":    "want the PVC after Bound",
				"virtual/shared-host":     "want replicas in two zones on two hosts",
				"volume/missing-claim":    "want the volume of data attached",
				"virtual/capsule-failure": "want loss after 0s to 6s, got nothing",
				"virtual/capsule-per-pod": "want only the other pod's capsule left",
			}, unrelated: []string{"virtual/taint"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			long(t)
			i := onEmbedded(t, "--focus", c.focus(), "--procs", "2")
			i.command.Path = buildWith(t, c.edits)
			c.check(i)
		})
	}
}
