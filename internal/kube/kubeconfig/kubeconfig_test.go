package kubeconfig

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTwoUsersOfOneNameAreRefusedWithoutTheirTokens(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "kubeconfig")
	write(t, path, `{users: [{name: admin, user: {token: hunter2}}, {name: admin, user: {token: hunter3}}]}`)
	discreet := MatchError(SatisfyAll(ContainSubstring(path), ContainSubstring(`duplicate name "admin"`), Not(ContainSubstring("hunter"))))
	g.Expect(Load(path, "a")).Error().To(discreet)
	g.Expect(Names(path)).Error().To(discreet)
	g.Expect(AsKubectl(path, "")).Error().To(discreet)
}
