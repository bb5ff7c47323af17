package example

import (
	"testing"

	_ "github.com/onsi/ginkgo/v2" // without this, Ginkgo's command line takes the package for plain tests and drops its flags

	"github.com/shakedown/shakedown/framework"
)

func TestSpecs(t *testing.T) { framework.RunSuite(t) }
