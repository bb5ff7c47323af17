// Package release names Kubernetes releases.
package release

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// Default is the release that runs when none is named.
const Default = "1.34.3"

const oldestMinor = 23

// A Release is one supported Kubernetes release.
type Release struct{ version *version.Version }

// Parse reads a full release as a program or a server states it, such as "v1.35.0-rc.1". The empty string means Default.
// ParseRequest reads what a user types.
func Parse(text string) (Release, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		text = Default
	}
	parsed, err := version.ParseSemantic(text)
	if err != nil || parsed.Major() != 1 {
		return Release{}, fmt.Errorf("%q is not a Kubernetes release: name one in full, such as %s", text, Default)
	}
	if parsed.Minor() < oldestMinor {
		return Release{}, fmt.Errorf("release %s is too old: use Kubernetes 1.%d or later", text, oldestMinor)
	}
	return Release{parsed}, nil
}

// Of returns the release 1.minor.patch.
func Of(minor, patch uint) Release {
	return Release{version.MustParseSemantic(fmt.Sprintf("1.%d.%d", minor, patch))}
}

// String returns the release as Kubernetes prints it, with a leading "v".
func (r Release) String() string { return "v" + r.version.String() }

// Number returns the release without the leading "v".
func (r Release) Number() string { return r.version.String() }

// Minor is 34 for 1.34.3.
func (r Release) Minor() uint { return r.version.Minor() }

// Patch is 3 for 1.34.3.
func (r Release) Patch() uint { return r.version.Patch() }

// Compare is negative if r is older than other, and positive if it is newer.
func (r Release) Compare(other Release) int {
	switch {
	case r.version.LessThan(other.version):
		return -1
	case r.version.GreaterThan(other.version):
		return 1
	default:
		return 0
	}
}

// Since reports whether the release is 1.minor or later.
func (r Release) Since(minor uint) bool { return r.version.Minor() >= minor }
