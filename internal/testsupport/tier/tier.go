// Package tier sorts tests by what they need, so that each make target runs its own.
package tier

import (
	"os"
	"testing"
)

// Integration skips, under "make test-unit", a test that starts a control plane, builds a program,
// or has so much input that the race detector makes it slow.
func Integration(t *testing.T) {
	t.Helper()
	if os.Getenv("SHAKEDOWN_TEST_TIER") == "unit" {
		t.Skip(`it is part of "make test"`)
	}
}
