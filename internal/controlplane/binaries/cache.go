package binaries

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"github.com/shakedown/shakedown/internal/controlplane/release"
)

const (
	// cacheVariable names the environment variable that moves the cache.
	cacheVariable = "SHAKEDOWN_CACHE"
	lockPoll      = 100 * time.Millisecond
)

// Fetch returns the programs from the cache. What the cache lacks comes from
// conda-forge if a conda client can supply it, else from the official download site.
func Fetch(ctx context.Context, wanted release.Release, programs []string, progress func(string)) (Set, error) {
	set, err := cached(wanted)
	if err != nil {
		return Set{}, err
	}
	if len(set.missing(programs)) == 0 {
		return set, nil
	}
	lock, err := lockCache(ctx, set, progress)
	if err != nil {
		return Set{}, err
	}
	defer func() { _ = lock.Close() }()
	if err := set.fill(ctx, programs, progress); err != nil {
		return Set{}, err
	}
	return set, nil
}

// cached returns the release's place in the cache, which may be empty.
func cached(wanted release.Release) (Set, error) {
	root, err := cacheRoot()
	return Set{filepath.Join(root, "kubernetes", wanted.String()+"-"+runtime.GOARCH), wanted}, err
}

func cacheRoot() (string, error) {
	if root := os.Getenv(cacheVariable); root != "" {
		return filepath.Abs(root)
	}
	root, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder (%w): set %s", err, cacheVariable)
	}
	return filepath.Join(root, "shakedown"), nil
}

func tryLockCache(set Set) (lock *flock.Flock, locked bool, err error) {
	lock = flock.New(set.Folder + ".lock")
	if err = os.MkdirAll(filepath.Dir(set.Folder), 0o755); err == nil {
		locked, err = lock.TryLock()
	}
	if err != nil {
		return nil, false, fmt.Errorf("cannot write to the cache (%w): set %s to a writable folder", err, cacheVariable)
	}
	return lock, locked, nil
}

func lockCache(ctx context.Context, set Set, progress func(string)) (*flock.Flock, error) {
	lock, locked, err := tryLockCache(set)
	if err != nil {
		return nil, err
	}
	if !locked {
		progress(fmt.Sprintf("waiting for another run to fetch Kubernetes %s", set.Release))
		if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
			return nil, err
		}
	}
	return lock, nil
}

func (s Set) missing(programs []string) []string {
	var missing []string
	for _, program := range programs {
		if _, err := os.Stat(s.Path(program)); err != nil {
			missing = append(missing, program)
		}
	}
	return missing
}

// fill needs the cache lock. Programs arrive by rename, so a reader without
// the lock sees each one whole or not at all.
func (s Set) fill(ctx context.Context, programs []string, progress func(string)) error {
	missing := s.missing(programs)
	if len(missing) == 0 {
		return nil
	}
	staging := s.Folder + ".partial"
	if err := errors.Join(os.RemoveAll(staging), os.Mkdir(staging, 0o755)); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()

	source, condaErr := installFromConda(ctx, s.Release, missing, staging, progress)
	if condaErr != nil {
		source = staging
		if err := download(ctx, s.Release, missing, staging, progress); err != nil {
			return fmt.Errorf("cannot get Kubernetes %s (%w; %w): check the release, or name a folder of its programs with --binaries",
				s.Release, condaErr, err)
		}
	}
	if err := os.MkdirAll(s.Folder, 0o755); err != nil {
		return err
	}
	for _, program := range missing {
		if err := os.Rename(filepath.Join(source, program), s.Path(program)); err != nil {
			return err
		}
	}
	return nil
}
