package release_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/controlplane/release"
)

func TestParse(t *testing.T) {
	g := NewWithT(t)
	for text, want := range map[string]string{"": "v" + release.Default, "1.23.6": "v1.23.6", "v1.35.0-rc.1": "v1.35.0-rc.1"} {
		g.Expect(release.Parse(text)).To(HaveField("String()", want))
	}
	for text, want := range map[string]string{"1.34": "in full", "latest": "in full", "2.30.0": "in full", "1.34.3/../x": "in full", "1.22.17": "too old"} {
		g.Expect(release.Parse(text)).Error().To(MatchError(ContainSubstring(want)), text)
	}
}
