package provenance

import (
	"runtime/debug"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheToolIsItsModulesVersionOrElseItsCommit(t *testing.T) {
	commit := debug.BuildSetting{Key: "vcs.revision", Value: "0123456789abcdef0123"}
	built := func(version string, settings ...debug.BuildSetting) string {
		return versionOf(&debug.BuildInfo{Main: debug.Module{Version: version}, Settings: settings})
	}
	g := NewWithT(t)
	g.Expect(built("v1.2.3", commit)).To(Equal("v1.2.3"))
	g.Expect(built("(devel)", commit)).To(Equal("0123456789ab"))
	g.Expect(built("", commit, debug.BuildSetting{Key: "vcs.modified", Value: "true"})).To(Equal("0123456789ab+dirty"))
	g.Expect(built("(devel)")).To(Equal("devel"))
}

// Saved reports hold digests, so the same content must give the same one in every release.
func TestADigestIsStableAndKeepsItsPartsApart(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Digest([]byte("ab"), []byte("c"))).To(Equal("sha256:430fb1b4ac43"))
	g.Expect(Digest([]byte("a"), []byte("bc"))).NotTo(Equal(Digest([]byte("ab"), []byte("c"))))
}
