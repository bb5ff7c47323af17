//go:build openstack

package standin_test

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/shakedown/shakedown/internal/openstack/keystone"
	"github.com/shakedown/shakedown/internal/openstack/project"
)

func TestContractOnRealKeystoneAndCinder(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("OS_CLIENT_CONFIG_FILE", os.Getenv("REAL_CLOUDS_FILE"))
	credentials, err := keystone.Load("real")
	g.Expect(err).NotTo(HaveOccurred())
	contract(t, credentials, false)

	g.Expect(project.Open(t.Context(), credentials, 0)).Error().To(MatchError(ContainSubstring(`the catalog of the cloud "real" has no Zun`)))
}
