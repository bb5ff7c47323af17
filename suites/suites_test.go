package suites_test

import (
	"testing"

	_ "github.com/onsi/ginkgo/v2" // without this, Ginkgo's command line takes the package for plain tests and drops its flags

	"github.com/shakedown/shakedown/framework"
	_ "github.com/shakedown/shakedown/suites"
)

func TestSuites(t *testing.T) { framework.RunSuite(t) }
