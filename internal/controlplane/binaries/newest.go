package binaries

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/shakedown/shakedown/internal/controlplane/release"
)

// stableLimit is short, since a machine that is offline waits this long before it uses its cache.
const stableLimit = 10 * time.Second

// firstAvailable tries the releases that satisfy the request, best first, until one succeeds. The error is that of the best.
func firstAvailable[T any](ctx context.Context, request release.Request, try func(release.Release) (T, error)) (result T, failure error) {
	if request.NamesPatch() {
		result, failure = try(request.Base())
		if failure == nil || !request.TakesOtherPatches() {
			return result, failure
		}
	}
	candidates, err := NewestPatches(ctx, request.Base().Minor())
	failure = cmp.Or(failure, err)
	for _, candidate := range candidates {
		if candidate.String() == request.String() {
			continue
		}
		// An interrupted download must not end in an older patch from the cache.
		if ctx.Err() != nil {
			return result, ctx.Err()
		}
		result, err = try(candidate)
		if err == nil {
			return result, nil
		}
		failure = cmp.Or(failure, err)
	}
	return result, failure
}

// NewestPatches returns the newest patch of 1.minor in each of the cache, conda-forge and the download site, newest first.
// It fails if none has any.
func NewestPatches(ctx context.Context, minor uint) ([]release.Release, error) {
	inConda, condaErr := searchConda(ctx, minor)
	onSite, siteErr := readStable(ctx, minor)
	var patches []release.Release
	for _, versions := range [][]string{listCache(), inConda, {onSite}} {
		if offered := patchesOf(minor, versions); len(offered) > 0 {
			patches = append(patches, slices.MaxFunc(offered, release.Release.Compare))
		}
	}
	if len(patches) == 0 {
		return nil, fmt.Errorf("cannot get Kubernetes v1.%d (%w; %w): check the release, name it in full, or name a folder of its programs with --binaries",
			minor, cmp.Or(condaErr, errNotInConda), cmp.Or(siteErr, fmt.Errorf("%s names no patch of it", stableFile(minor))))
	}
	slices.SortFunc(patches, func(a, b release.Release) int { return b.Compare(a) })
	return slices.CompactFunc(patches, func(a, b release.Release) bool { return a.Compare(b) == 0 }), nil
}

// patchesOf leaves out pre-releases, and whatever is no release of 1.minor.
func patchesOf(minor uint, versions []string) (patches []release.Release) {
	for _, text := range versions {
		parsed, err := release.Parse(text)
		if err == nil && strings.TrimPrefix(text, "v") == release.Of(minor, parsed.Patch()).Number() {
			patches = append(patches, parsed)
		}
	}
	return patches
}

// listCache returns the releases whose control plane is in the cache. Fetch reports a cache that cannot be used.
func listCache() (versions []string) {
	root, err := cacheRoot()
	if err != nil {
		return nil
	}
	folder := filepath.Join(root, "kubernetes")
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		version, ours := strings.CutSuffix(entry.Name(), "-"+runtime.GOARCH)
		set := Set{Folder: filepath.Join(folder, entry.Name())}
		if ours && len(set.missing(controlPlane)) == 0 {
			versions = append(versions, version)
		}
	}
	return versions
}

func stableFile(minor uint) string { return fmt.Sprintf("stable-1.%d.txt", minor) }

// readStable returns what the download site calls the newest patch of 1.minor.
func readStable(ctx context.Context, minor uint) (string, error) {
	site, err := downloadSite()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, stableLimit)
	defer cancel()
	var text strings.Builder
	if err := get(ctx, site.JoinPath(stableFile(minor)), &text, maxChecksumBytes, func(string) {}); err != nil {
		return "", fmt.Errorf("%s from %s: %w", stableFile(minor), site.Host, err)
	}
	return strings.TrimSpace(text.String()), nil
}
