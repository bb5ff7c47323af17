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

// Parse reads a release such as "1.34.3" or "v1.35.0-rc.1". The empty string means Default.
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

// String returns the release as Kubernetes prints it, with a leading "v".
func (r Release) String() string { return "v" + r.version.String() }

// Number returns the release without the leading "v".
func (r Release) Number() string { return r.version.String() }

// Minor is 34 for 1.34.3.
func (r Release) Minor() uint { return r.version.Minor() }

// Packaged returns a release of 1.minor: the one that conda-forge is known to have, or else the first.
func Packaged(minor uint) string {
	patches := map[uint]int{23: 6, 24: 3, 25: 3, 29: 4, 30: 3, 31: 4, 32: 3, 33: 4, 34: 3}
	return fmt.Sprintf("1.%d.%d", minor, patches[minor])
}

// Since reports whether the release is 1.minor or later.
func (r Release) Since(minor uint) bool { return r.version.Minor() >= minor }
