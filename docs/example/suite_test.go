package example

import (
	"testing"

	"github.com/shakedown/shakedown/framework"
)

func TestSpecs(t *testing.T) { framework.RunSuite(t) }
