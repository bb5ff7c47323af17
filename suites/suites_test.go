package suites_test

import (
	"testing"

	"github.com/shakedown/shakedown/framework"
)

func TestSuites(t *testing.T) { framework.RunSuite(t) }
