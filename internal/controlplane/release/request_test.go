package release_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/controlplane/release"
)

func TestParseRequest(t *testing.T) {
	g := NewWithT(t)
	for _, each := range []struct {
		text, want   string
		otherPatches bool
	}{
		{"", "v" + release.Default, false},
		{" 1.34.3\n", "v1.34.3", false},
		{"v1.35.0-rc.1", "v1.35.0-rc.1", false},
		{"1.34", "v1.34", true},
		{"v1.34", "v1.34", true},
		{"1.34-gke.100", "v1.34", true},
		{"v1.34.3-eks-ce1d5eb", "v1.34.3", true},
		{"1.34.3-gke.100", "v1.34.3", true},
		{"v1.34.3+k3s1", "v1.34.3", true},
		{"v1.34.3+rke2r1", "v1.34.3", true},
	} {
		g.Expect(release.ParseRequest(each.text)).To(And(HaveField("String()", each.want), HaveField("TakesOtherPatches()", each.otherPatches)), each.text)
	}
	for _, text := range []string{"latest", "1", "1.", "1.34.", "1.34.x", "1.34.3.1", "1.34.3-", "1.034", "2.30.0", "1.34.3/../x", "1.34.3-a/../x"} {
		g.Expect(release.ParseRequest(text)).Error().To(MatchError(ContainSubstring("not a Kubernetes release")), text)
	}
	g.Expect(release.ParseRequest("1.22")).Error().To(MatchError(ContainSubstring("too old")))
}
