// Package binaries finds, fetches and caches Kubernetes programs.
package binaries

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/shakedown/shakedown/internal/release"
)

const (
	// CacheVariable names the environment variable that moves the cache.
	CacheVariable = "SHAKEDOWN_CACHE"
	lockPoll      = 100 * time.Millisecond
)

// The programs of a control plane.
const (
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
)

var controlPlane = []string{APIServer, ControllerManager, Scheduler}

// A Set is a folder of programs from one release.
type Set struct {
	Folder  string
	Release release.Release
}

// Path returns the path of one of the set's programs.
func (s Set) Path(program string) string { return filepath.Join(s.Folder, program) }

// ControlPlane returns the control plane programs: from folder if one is named,
// otherwise as Fetch does. An empty version means the folder's own, or the default.
func ControlPlane(ctx context.Context, version, folder string, progress func(string)) (Set, error) {
	if err := supported(runtime.GOOS); err != nil {
		return Set{}, err
	}
	wanted, err := release.Parse(version)
	if err != nil {
		return Set{}, err
	}
	if folder == "" {
		return Fetch(ctx, wanted, controlPlane, progress)
	}
	set, err := inspect(ctx, folder)
	if err != nil {
		return Set{}, err
	}
	if version != "" && set.Release.String() != wanted.String() {
		return Set{}, fmt.Errorf("%s holds Kubernetes %s, not %s: drop --kubernetes or name another folder", folder, set.Release, wanted)
	}
	return set, nil
}

func supported(system string) error {
	if system != "linux" {
		return fmt.Errorf("the embedded cluster needs Linux, since Kubernetes publishes no control plane for %s: use --cluster kind", system)
	}
	return nil
}

// inspect asks each program in a user's folder for its release.
func inspect(ctx context.Context, folder string) (Set, error) {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return Set{}, err
	}
	set := Set{Folder: absolute}
	for i, program := range controlPlane {
		output, err := exec.CommandContext(ctx, set.Path(program), "--version").Output()
		if err != nil {
			return Set{}, fmt.Errorf("cannot run %s (%w): --binaries takes a folder with %s", program, err, strings.Join(controlPlane, ", "))
		}
		found, err := release.Parse(strings.TrimPrefix(cmp.Or(strings.TrimSpace(string(output)), "nothing"), "Kubernetes "))
		if err != nil {
			return Set{}, fmt.Errorf("%s: %w", set.Path(program), err)
		}
		if i > 0 && found.String() != set.Release.String() {
			return Set{}, fmt.Errorf("%s mixes releases (%s is %s, %s is %s): use programs of one release", folder, APIServer, set.Release, program, found)
		}
		set.Release = found
	}
	return set, nil
}

// Fetch returns the programs from the cache. What the cache lacks comes from
// conda-forge if a conda client can supply it, else from the official download site.
func Fetch(ctx context.Context, wanted release.Release, programs []string, progress func(string)) (Set, error) {
	root, err := cacheRoot()
	if err != nil {
		return Set{}, err
	}
	set := Set{filepath.Join(root, "kubernetes", wanted.String()+"-"+runtime.GOARCH), wanted}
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

func cacheRoot() (string, error) {
	if root := os.Getenv(CacheVariable); root != "" {
		return filepath.Abs(root)
	}
	root, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder (%w): set %s", err, CacheVariable)
	}
	return filepath.Join(root, "shakedown"), nil
}

func lockCache(ctx context.Context, set Set, progress func(string)) (*flock.Flock, error) {
	unwritable := func(err error) error {
		return fmt.Errorf("cannot write to the cache (%w): set %s to a writable folder", err, CacheVariable)
	}
	if err := os.MkdirAll(filepath.Dir(set.Folder), 0o755); err != nil {
		return nil, unwritable(err)
	}
	lock := flock.New(set.Folder + ".lock")
	locked, err := lock.TryLock()
	if err != nil {
		return nil, unwritable(err)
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
			return fmt.Errorf("cannot get Kubernetes %s (%w; %w): check the release, or name a folder of its programs with --binaries", s.Release, condaErr, err)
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
