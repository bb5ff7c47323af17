package rehearsal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/shakedown/shakedown/internal/controlplane/binaries"
	"github.com/shakedown/shakedown/internal/controlplane/release"
	"github.com/shakedown/shakedown/internal/kube/objects"
	"github.com/shakedown/shakedown/internal/snapshot"
)

// releases are the ends of an upgrade, and what the twin runs.
type releases struct {
	// from is empty if the snapshot does not say.
	from, to string
	programs binaries.Set
	notes    []string
	// firstMinor is the oldest that a node may be marked for.
	firstMinor uint
}

// passes reports whether the upgrade arrives at 1.minor on its way.
func (r releases) passes(minor uint) bool {
	return r.from != r.to && r.firstMinor < minor && r.programs.Release.Since(minor)
}

func chooseReleases(ctx context.Context, source *snapshot.Snapshot, options Options, progress func(string)) (r releases, err error) {
	own := ownRelease(source)
	if own != nil {
		r.from, r.firstMinor = "v"+own.String(), own.Minor()
	}
	if to := strings.TrimSpace(options.To); to != "" {
		return r.upgradeTo(ctx, own, to, options.Binaries, progress)
	}
	if own == nil {
		return r, errors.New("nothing in the snapshot says which release of Kubernetes it is: name one with --to")
	}
	r.to = r.from
	if _, err := release.Parse(r.from); err != nil {
		return r, fmt.Errorf("the snapshot's %w, as the target of --to", err)
	}
	// Any patch of the release schedules alike, and a vendor's may not be published.
	wanted := []string{r.from, release.Packaged(own.Minor())}
	if options.Binaries != "" {
		wanted = []string{""}
	}
	for i, number := range wanted {
		programs, failure := binaries.ControlPlane(ctx, number, options.Binaries, progress)
		if err = cmp.Or(err, failure); failure != nil {
			continue
		}
		if programs.Release.Minor() != own.Minor() {
			return r, fmt.Errorf("%s holds Kubernetes %s, and the snapshot is of %s: say so with --to", options.Binaries, programs.Release, r.from)
		}
		if r.programs = programs; i > 0 || programs.Release.String() != r.from {
			r.notes = append(r.notes, fmt.Sprintf("the twin runs %s in place of %s", programs.Release, r.from))
		}
		return r, nil
	}
	return r, err
}

func (r releases) upgradeTo(ctx context.Context, own *version.Version, to, folder string, progress func(string)) (_ releases, err error) {
	if short, err := version.ParseGeneric(to); err == nil && len(short.Components()) == 2 && short.Major() == 1 {
		to = release.Packaged(short.Minor())
	}
	target, err := release.Parse(to)
	if err != nil {
		return r, fmt.Errorf("--to: %w", err)
	}
	if own != nil && target.Minor() < own.Minor() {
		return r, fmt.Errorf("--to %s is older than the snapshot's %s: Kubernetes has no downgrade to rehearse", target, r.from)
	}
	r.to = target.String()
	r.programs, err = binaries.ControlPlane(ctx, to, folder, progress)
	return r, err
}

// ownRelease is the API server's, or else the newest kubelet's, without what a vendor adds. It is nil if neither says.
func ownRelease(source *snapshot.Snapshot) (own *version.Version) {
	parse := func(text string) *version.Version {
		parsed, err := version.ParseGeneric(text)
		if err != nil || parsed.Major() != 1 {
			return nil
		}
		return version.MajorMinor(1, parsed.Minor()).WithPatch(parsed.Patch())
	}
	if own = parse(source.Version); own != nil {
		return own
	}
	for _, node := range source.Nodes {
		if kubelet := parse(node.Status.NodeInfo.KubeletVersion); kubelet != nil && !objects.Virtual(node) && (own == nil || kubelet.GreaterThan(own)) {
			own = kubelet
		}
	}
	return own
}
