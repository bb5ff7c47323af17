package release

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// requestForm captures the minor release, the patch with any upstream pre-release, and a vendor's suffix.
var requestForm = regexp.MustCompile(`^v?(1\.[1-9]\d*)(\.\d+(?:-(?:alpha|beta|rc)\.\d+)?)?([-+][0-9A-Za-z][0-9A-Za-z.+-]*)?$`)

// A Request is a release as a user names it, with --kubernetes or --to. It may leave the patch open.
type Request struct {
	base                    Release
	namesPatch, takesOthers bool
}

// ParseRequest reads "1.34", "v1.34.3", "1.35.0-rc.1", or one with a vendor's suffix, such as "v1.34.3-eks-ce1d5eb".
// The empty string means Default.
func ParseRequest(text string) (Request, error) {
	text = cmp.Or(strings.TrimSpace(text), Default)
	parts := requestForm.FindStringSubmatch(text)
	if parts == nil {
		return Request{}, fmt.Errorf("%q is not a Kubernetes release: name one such as 1.34 or %s", text, Default)
	}
	minor, patch, vendor := parts[1], parts[2], parts[3]
	base, err := Parse(minor + cmp.Or(patch, ".0"))
	if err != nil {
		return Request{}, err
	}
	// A vendor's patch may be one that Kubernetes itself has not published.
	return Request{base: base, namesPatch: patch != "", takesOthers: patch == "" || vendor != ""}, nil
}

// OrNewest returns a request that also takes another patch, if the one that it names cannot be had.
func (r Request) OrNewest() Request {
	r.takesOthers = true
	return r
}

// Base returns the patch that is named, or else the first of the minor release.
func (r Request) Base() Release { return r.base }

// NamesPatch reports whether Base is the first choice.
func (r Request) NamesPatch() bool { return r.namesPatch }

// TakesOtherPatches reports whether any patch of the minor release will do.
func (r Request) TakesOtherPatches() bool { return r.takesOthers }

// Accepts reports whether the release satisfies the request.
func (r Request) Accepts(found Release) bool {
	return found.String() == r.String() || r.takesOthers && found.Minor() == r.base.Minor()
}

// Number is "1.34" or "1.34.3", without a vendor's suffix.
func (r Request) Number() string {
	if r.namesPatch {
		return r.base.Number()
	}
	return fmt.Sprint("1.", r.base.Minor())
}

// String returns Number with a leading "v".
func (r Request) String() string { return "v" + r.Number() }

// Explain says which release was taken for the request. It is empty if that is the very one named.
func (r Request) Explain(taken Release) string {
	switch {
	case taken.String() == r.String():
		return ""
	case r.namesPatch:
		return fmt.Sprintf("Kubernetes %s is not available, so %s is taken: the newest patch of 1.%d that is", r, taken, taken.Minor())
	default:
		return fmt.Sprintf("Kubernetes %s is taken: the newest patch of %s that is available", taken, r.Number())
	}
}
